"""The FastAPI application."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel

import goexplore
from goexplore.errors import GoExploreError, validation_message
from goexplore_service.access import AccessMiddleware
from goexplore_service.bodies import WIRE_SCHEMAS, BodyLimitMiddleware
from goexplore_service.context import Context
from goexplore_service.routers import ROUTERS
from goexplore_service.web import add_web_ui


class Problem(BaseModel):
    detail: str


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["schemas"].update(WIRE_SCHEMAS)
        return schema


async def _explain(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        return JSONResponse({"detail": validation_message(error.errors())}, 422)
    assert isinstance(error, GoExploreError)
    return JSONResponse({"detail": str(error)}, error.status)


def create_api() -> FastAPI:
    """The routes alone, which is enough for their OpenAPI schema."""
    app = Application(
        title="goexplore",
        version=goexplore.__version__,
        docs_url=None,  # FastAPI's own pages load scripts from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Problem, "description": "One sentence that names the cause"}},
        exception_handlers={GoExploreError: _explain, RequestValidationError: _explain},
    )
    for router in ROUTERS:
        app.include_router(router, prefix="/api/v1")
    return app


def create_app(context: Context) -> FastAPI:
    app = create_api()
    app.state.context = context
    app.add_middleware(BodyLimitMiddleware)
    app.add_middleware(AccessMiddleware, token=context.config.token)
    add_web_ui(app)
    return app
