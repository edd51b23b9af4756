"""Request bodies: their size limits, and MessagePack in and out."""

from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from itertools import chain
from typing import Any

import msgspec
from fastapi import HTTPException, Request, Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from goexplore import protocol

MAX_BODY_BYTES = 2**20
MAX_JSON_DEPTH = 32
_LIMIT = "goexplore.body_limit"
_REFERENCE = "#/components/schemas/wire.{name}"

WIRE_SCHEMAS: dict[str, Any] = {}
"""The OpenAPI components of every message named in `wire_schema`."""


class BodyLimitMiddleware:
    """Refuses a body as soon as it is known to be too large, and JSON that could not be passed on."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received, json_body = 0, bytearray()
        headers = Headers(scope=scope)

        def check(size: int) -> None:
            if size > (limit := scope.get(_LIMIT, MAX_BODY_BYTES)):
                raise HTTPException(413, f"This request's body may be at most {limit // 2**20:,} MiB.")

        async def receive_within_limit() -> Message:
            nonlocal received
            check(int(headers.get("content-length", 0)))
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            if "json" in headers.get("content-type", "").lower() and _LIMIT not in scope:
                json_body.extend(message.get("body", b""))
                if json_body and message["type"] == "http.request" and not message.get("more_body"):
                    _check_json(json_body)
            return message

        await self._app(scope, receive_within_limit, send)


def _check_json(body: bytearray) -> None:
    """Python's own parser lets through NaN, half characters and whole numbers of any size."""
    try:
        values = [msgspec.json.decode(body.removeprefix(BOM_UTF8))]
        protocol.encode(values)
    except (ValueError, OverflowError, RecursionError) as error:
        raise HTTPException(422, f"The body is not plain JSON: {error}.") from None
    for _ in range(MAX_JSON_DEPTH):
        nested = (
            value.values() if isinstance(value, dict) else value
            for value in values
            if isinstance(value, dict | list)
        )
        values = list(chain.from_iterable(nested))
    if values:
        raise HTTPException(422, f"JSON may be nested at most {MAX_JSON_DEPTH} deep.")


async def read_body(request: Request, limit: int = MAX_BODY_BYTES) -> bytes:
    """The raw body, for a route that needs its own limit."""
    request.scope[_LIMIT] = limit
    return await request.body()


def stream_body(request: Request, limit: int) -> AsyncIterator[bytes]:
    """The raw body in chunks, for one that may not fit in memory."""
    request.scope[_LIMIT] = limit
    return request.stream()


def wire_response(message: object) -> Response:
    return Response(protocol.encode(message), media_type=protocol.MEDIA_TYPE)


def wire_schema(response: Any, request: Any = None) -> dict[str, Any]:
    """Route arguments that describe its MessagePack bodies in OpenAPI."""

    def content(message: Any) -> dict[str, Any]:
        (schema,), components = msgspec.json.schema_components([message], ref_template=_REFERENCE)
        WIRE_SCHEMAS.update({f"wire.{name}": _as_binary(component) for name, component in components.items()})
        return {"content": {protocol.MEDIA_TYPE: {"schema": schema}}}

    return {
        "response_class": Response,
        "responses": {200: content(response)},
        "openapi_extra": request and {"requestBody": {"required": True, **content(request)}},
    }


def _as_binary(schema: Any) -> Any:
    """msgspec describes bytes as JSON would carry them; MessagePack carries them raw."""
    if isinstance(schema, list):
        return [_as_binary(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    described = {name: _as_binary(value) for name, value in schema.items() if name != "contentEncoding"}
    return described | {"format": "binary"} if "contentEncoding" in schema else described
