"""Serves the browser UI and the API's documentation."""

from pathlib import Path

from fastapi import BackgroundTasks, FastAPI, Response
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from goexplore_service.context import Service

_IN_WHEEL = Path(__file__).parent / "web_dist"
BUNDLE = _IN_WHEEL if _IN_WHEEL.exists() else Path(__file__).parents[2] / "web" / "dist"

# The UI has addresses of its own below these, and draws all of them from one page.
_UI_PATHS = ("/", "/compare", "/runs/{rest:path}", "/robustify{rest:path}")
_FILES = dict.fromkeys(_UI_PATHS, "index.html") | {
    "/docs": "docs.html",
    "/icon.svg": "icon.svg",
    "/licenses.md": "licenses.md",
}
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}
_MISSING = (
    "This copy of goexplore was installed without its UI; install it again without GOEXPLORE_SKIP_UI. "
    "The REST API is under /api/v1."
)


def add_web_ui(app: FastAPI) -> None:
    for path, name in _FILES.items():
        _add_file(app, path, BUNDLE / name)
    if BUNDLE.exists():
        app.mount("/assets", StaticFiles(directory=BUNDLE / "assets"))


def _add_file(app: FastAPI, path: str, file: Path) -> None:
    @app.api_route(path, methods=["GET", "HEAD"], include_in_schema=False)
    def send_file(service: Service, afterwards: BackgroundTasks) -> Response:
        if path in _UI_PATHS:
            afterwards.add_task(service.simulators.warm_up)  # a cell's page needs several at once
        return FileResponse(file, headers=_HEADERS) if file.exists() else PlainTextResponse(_MISSING, 404)
