"""Prints the REST API's OpenAPI schema, from which `npm run check` makes the UI's types."""

import json

from goexplore_service.app import create_api

print(json.dumps(create_api().openapi()))
