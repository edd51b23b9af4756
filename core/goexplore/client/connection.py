"""HTTP for the client: addresses, the token, errors and retries."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self, TypeVar
from urllib.parse import unquote

import httpx
from pydantic import TypeAdapter

from goexplore import protocol
from goexplore.errors import GoExploreError, InvalidInputError, UnavailableError
from goexplore.tokens import clean_token, token_from_environment

logger = logging.getLogger(__name__)

T = TypeVar("T")

_ERRORS = {error.status: error for error in GoExploreError.__subclasses__()}
_GATEWAY_ERRORS = (502, 504)
_FIRST_PAUSE = 0.05
_UPLOAD_TIMEOUT = httpx.Timeout(600, connect=5, read=None)  # storing a large run may take long
_adapter = cache(TypeAdapter)


def service_address(url: str) -> httpx.URL:
    """The address without its secrets. A refusal does not repeat it, since it may hold a password."""
    url = url.strip()
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InvalidInputError("A service's address looks like http://HOST:PORT; a database goes in --db.")
    return address.copy_with(userinfo=b"", query=None, fragment=None)


class Connection:
    def __init__(self, url: str, token: str | None = None, patience: float = 0.0) -> None:
        """`url` may be a sign-in link. `token` defaults to the link's, and then to $GOEXPLORE_TOKEN.

        An unavailable service is retried for `patience` seconds.
        """
        address = service_address(url)
        self.url = str(address).rstrip("/")
        self.patience = patience
        linked = unquote(url.partition("#token=")[2]).strip()
        self.token = token = clean_token(token or linked) or token_from_environment()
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
        pause = _FIRST_PAUSE
        while True:
            try:
                return self._request_once(method, path, **arguments)
            except UnavailableError as error:
                if time.monotonic() + pause > started_at + self.patience:
                    raise
                if pause == _FIRST_PAUSE:
                    logger.info("%s Trying again for up to %.0f s.", error, self.patience)
                time.sleep(pause)
                pause = min(2 * pause, 1.0)

    def _request_once(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        with self._reaching():
            return self._checked(self._http.request(method, path, **arguments))

    def download(self, path: str) -> Iterator[bytes]:
        """The chunks of a response that may not fit in memory."""
        with self._reaching(), self._http.stream("GET", path) as response:
            yield from self._checked(response).iter_bytes()

    def upload(self, path: str, chunks: Iterator[bytes], **arguments: Any) -> httpx.Response:
        """Post a body that may not fit in memory. It cannot be sent twice, so it is not retried."""
        return self._request_once("POST", path, content=chunks, timeout=_UPLOAD_TIMEOUT, **arguments)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx.TransportError as error:
            raise UnavailableError(f"Cannot reach a service at {self.url} ({error}).") from None

    def _checked(self, response: httpx.Response) -> httpx.Response:
        if response.is_success:
            return response
        response.read()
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
