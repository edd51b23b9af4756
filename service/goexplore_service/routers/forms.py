"""What the UI's forms are made from."""

from typing import Literal

from fastapi import APIRouter
from pydantic import JsonValue

from goexplore import settings, training_settings
from goexplore.models import Model
from goexplore_service.context import Service
from goexplore_service.simulation.catalogue import Catalogue, list_catalogue

router = APIRouter(tags=["service"])


class Form(Model):
    settings: dict[str, JsonValue]
    """A JSON schema."""
    presets: dict[str, dict[str, JsonValue]]
    """The values that each preset puts in place of the schema's defaults."""


@router.get("/forms/{kind}")
def get_form(kind: Literal["run", "robustify", "evaluate"]) -> Form:
    match kind:
        case "run":
            return Form(settings=settings.RunSettings.model_json_schema(), presets=settings.PRESETS)
        case "robustify":
            schema = training_settings.RobustifySettings.model_json_schema()
            return Form(settings=schema, presets=training_settings.PRESETS)
        case "evaluate":
            return Form(settings=training_settings.EvaluationSettings.model_json_schema(), presets={})


@router.get("/catalogue")
def get_catalogue(service: Service) -> Catalogue:
    """The environments and representations that this service knows."""
    return service.simulators.call(list_catalogue)
