"""Serves the browser UI."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles

_IN_WHEEL = Path(__file__).parent / "web_dist"
BUNDLE = _IN_WHEEL if _IN_WHEEL.exists() else Path(__file__).parents[2] / "web" / "dist"


def add_web_ui(app: FastAPI) -> None:
    if BUNDLE.exists():
        app.mount("/", StaticFiles(directory=BUNDLE, html=True))
    else:
        message = "This copy of goexplore was installed without its UI. The REST API is under /api/v1."
        app.get("/", include_in_schema=False)(lambda: PlainTextResponse(message, 404))
