"""Who may use the service."""

import hashlib
from secrets import compare_digest
from typing import Literal
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from goexplore_service.config import is_loopback

API_PREFIX = "/api/v1"
_SIGN_IN_PATH = f"{API_PREFIX}/session"
_GUARDED_PATHS = ("/api/", "/metrics")
_READING_METHODS = ("GET", "HEAD")
_RESPONSE_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"x-frame-options", b"SAMEORIGIN")]

Access = Literal["full", "read", "none"]


class Tokens:
    """The service's token, and a read-only one that follows from it without giving it away."""

    def __init__(self, token: str | None) -> None:
        self._full = token
        self.read_only = token and _derived(token)
        # Browsers share cookies between ports, so each service on a host needs a name of its own.
        self.cookie_name = f"goexplore-{hashlib.sha256(_bytes(self.read_only or '')).hexdigest()[:8]}"

    def access(self, token: str) -> Access:
        if not (self._full and self.read_only) or compare_digest(_bytes(token), _bytes(self._full)):
            return "full"
        return "read" if compare_digest(_bytes(token), _bytes(self.read_only)) else "none"

    def access_of(self, request: HTTPConnection) -> Access:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer"
        return self.access(token.strip() if is_bearer else request.cookies.get(self.cookie_name, ""))


def _bytes(token: str) -> bytes:
    return token.encode(errors="surrogatepass")


def _derived(token: str) -> str:
    """Slow on purpose: the holder of a read-only token could otherwise guess a short token from it."""
    return hashlib.scrypt(_bytes(token), salt=b"goexplore", n=2**14, r=8, p=1, dklen=24).hex()


class AccessMiddleware:
    """Keeps out other sites' pages and whoever lacks the token. With no token, only localhost is served."""

    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self._app = app
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_RESPONSE_HEADERS]
            await send(message)

        app, request = self._app, HTTPConnection(scope)
        if refusal := self._refusal(request):
            status, request.state.problem = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            app = JSONResponse({"detail": request.state.problem}, status, challenge)
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        if _is_from_another_site(request):
            return 403, "Requests from other sites' pages are refused."
        if self._tokens.read_only is None:
            return None if _is_to_loopback(request) else (403, "This service answers only as localhost.")
        path = request.scope["path"]
        if path == _SIGN_IN_PATH or not path.startswith(_GUARDED_PATHS):
            return None
        access = self._tokens.access_of(request)
        if access == "none" and "authorization" in request.headers:
            return 401, "That is not this service's token."
        if access == "none":
            return 401, "This service needs its token; set GOEXPLORE_TOKEN."
        if access == "read" and request["method"] not in _READING_METHODS:
            return 403, "This token is read-only."
        return None


def _is_from_another_site(request: HTTPConnection) -> bool:
    headers = request.headers
    site = headers.get("sec-fetch-site")
    if site == "same-origin":  # the browser's own word, which holds behind a proxy that rewrites Host
        return False
    if "origin" in headers:
        return headers["origin"].partition("://")[2] != headers.get("host")
    is_followed_link = headers.get("sec-fetch-dest") == "document" and request["method"] == "GET"
    return site in ("same-site", "cross-site") and not is_followed_link


def _is_to_loopback(request: HTTPConnection) -> bool:
    """A page whose own name has been pointed at this machine still sends that name."""
    try:
        return is_loopback(urlsplit(f"//{request.headers.get('host', '')}").hostname or "")
    except ValueError:
        return False
