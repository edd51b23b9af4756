"""HTTP for the client: addresses, the token, errors and retries."""

import os
import time
from functools import cache
from typing import Any, Self, TypeVar

import httpx
from pydantic import TypeAdapter

from goexplore import protocol
from goexplore.errors import GoExploreError, InvalidInputError, UnavailableError

T = TypeVar("T")

TOKEN_VARIABLE = "GOEXPLORE_TOKEN"
_ERRORS = {error.status: error for error in GoExploreError.__subclasses__()}
_GATEWAY_ERRORS = (502, 504)
_adapter = cache(TypeAdapter)


class Connection:
    def __init__(self, url: str, token: str | None = None, patience: float = 0.0) -> None:
        """`token` defaults to $GOEXPLORE_TOKEN. An unavailable service is retried for `patience` seconds."""
        try:
            address = httpx.URL(url.strip() if "://" in url else f"http://{url.strip()}")
        except httpx.InvalidURL as error:
            raise InvalidInputError(f"The service's address is not a valid URL: {error}.") from None
        self.url = str(address.copy_with(userinfo=b"", query=None, fragment=None)).rstrip("/")
        self.patience = patience
        token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(600, connect=5),
            verify=address.scheme == "https",  # loading certificates would slow every start
            trust_env=address.host not in ("127.0.0.1", "localhost", "::1"),  # no proxy for this machine
        )

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def request(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        """Send a request under /api/v1, with httpx's arguments."""
        started_at = time.monotonic()
        pause = 0.05
        while True:
            try:
                return self._request_once(method, path, **arguments)
            except UnavailableError:
                if time.monotonic() + pause > started_at + self.patience:
                    raise
                time.sleep(pause)
                pause = min(2 * pause, 1.0)

    def _request_once(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        try:
            response = self._http.request(method, path, **arguments)
        except httpx.TransportError as error:
            raise UnavailableError(f"Cannot reach a service at {self.url} ({error}).") from None
        if response.is_success:
            return response
        kind = (
            UnavailableError if response.status_code in _GATEWAY_ERRORS else _ERRORS.get(response.status_code)
        )
        try:
            message = str(response.json()["detail"])
        except (ValueError, KeyError, TypeError):
            message = f"{self.url} answered {response.status_code} {response.reason_phrase}."
        raise (kind or GoExploreError)(message)

    def _json(self, result: type[T], method: str, path: str, **arguments: Any) -> T:
        value: T = _adapter(result).validate_json(self.request(method, path, **arguments).content)  # type: ignore[arg-type]
        return value

    def _binary(self, result: type[T], method: str, path: str, message: object = None, **arguments: Any) -> T:
        content = None if message is None else protocol.encode(message)
        headers = {"Content-Type": protocol.MEDIA_TYPE}
        response = self.request(method, path, content=content, headers=headers, **arguments)
        return protocol.decode(response.content, result)
