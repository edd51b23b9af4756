"""Who may use the service."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from goexplore_service.config import is_loopback


class AccessMiddleware:
    """Without a token, only this machine's own programs and the service's own pages get through."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        host = headers.get("host", "")
        if "origin" in headers and headers["origin"].partition("://")[2] != host:
            return JSONResponse({"detail": "Requests from other sites' pages are refused."}, 403)
        if self._token is None:
            try:
                is_local = is_loopback(urlsplit(f"//{host}").hostname or "")
            except ValueError:
                is_local = False
            return (
                None if is_local else JSONResponse({"detail": "This service answers only as localhost."}, 403)
            )
        if secrets.compare_digest(
            headers.get("authorization", "").encode(), f"Bearer {self._token}".encode()
        ):
            return None
        return JSONResponse({"detail": "This service needs its token; set GOEXPLORE_TOKEN."}, 401)
