"""The FastAPI application."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

import goexplore
from goexplore.errors import GoExploreError, validation_message
from goexplore_service.access import API_PREFIX, AccessMiddleware, Tokens
from goexplore_service.bodies import WIRE_SCHEMAS, BodyLimitMiddleware
from goexplore_service.context import Context
from goexplore_service.monitoring import add_monitoring
from goexplore_service.routers import ROUTERS
from goexplore_service.web import add_web_ui


class Problem(BaseModel):
    detail: str


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["schemas"].update(WIRE_SCHEMAS)
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}, {}]  # a service on loopback needs none
        return schema


async def _explain(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        status, detail = 422, validation_message(error.errors())
    elif isinstance(error, GoExploreError):
        status, detail = error.status, str(error)
    elif isinstance(error, ClientDisconnect):
        status, detail = 400, "The request was cut short."
    else:
        status, detail = 500, "The service failed unexpectedly; its log says where."
    request.state.problem = detail
    # The sentence may quote input that is not valid Unicode.
    return JSONResponse({"detail": detail.encode(errors="backslashreplace").decode()}, status)


def create_api() -> FastAPI:
    """The routes alone, which is enough for their OpenAPI schema."""
    app = Application(
        title="goexplore",
        version=goexplore.__version__,
        docs_url=None,  # FastAPI's own pages load scripts from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Problem, "description": "One sentence that names the cause"}},
        exception_handlers=dict.fromkeys(
            (GoExploreError, RequestValidationError, ClientDisconnect, Exception), _explain
        ),
    )
    for router in ROUTERS:
        app.include_router(router, prefix=API_PREFIX)
    return app


def create_app(context: Context) -> FastAPI:
    app = create_api()
    app.state.context = context
    app.state.tokens = Tokens(context.config.token)
    app.add_middleware(BodyLimitMiddleware)
    app.add_middleware(AccessMiddleware, tokens=app.state.tokens)
    add_monitoring(app, context)
    add_web_ui(app)
    return app
