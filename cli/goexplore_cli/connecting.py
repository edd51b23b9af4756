"""From `--url` or `--db` to a client, starting the embedded service if need be."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from goexplore.errors import AlreadyServedError, InvalidInputError, UnavailableError
from goexplore_service.config import DEFAULT_DATABASE, ServiceConfig

if TYPE_CHECKING:
    from goexplore.client import Client
    from goexplore_service.server import Server

ATTACH_SECONDS = 15


class Session(NamedTuple):
    client: "Client"
    server: "Server | None"
    """The embedded service, if this command started one."""

    @property
    def token(self) -> str | None:
        return self.server.config.token if self.server else os.environ.get("GOEXPLORE_TOKEN")


def service_config(
    db: str | None, plugins: Sequence[str] | None, host: str = "127.0.0.1", port: int | None = 0
) -> ServiceConfig:
    return ServiceConfig(
        database=db or os.environ.get("GOEXPLORE_DB") or DEFAULT_DATABASE,
        host=host,
        port=port,
        token=os.environ.get("GOEXPLORE_TOKEN", "").strip() or None,
        plugins=tuple(plugins or ()),
    )


@contextmanager
def connect(
    url: str | None,
    db: str | None,
    plugins: Sequence[str] | None = None,
    host: str = "127.0.0.1",
    port: int | None = 0,
    warm_up: bool = False,
) -> Iterator[Session]:
    """`warm_up` is for commands that will need a simulator in the service."""
    if url and db:
        raise InvalidInputError("Give either --url or --db, not both.")
    url = url or (None if db else os.environ.get("GOEXPLORE_URL"))
    with ExitStack() as resources:
        server = None
        if url is None:
            server, url = _start_or_attach(service_config(db, plugins, host, port), warm_up)
        if server:
            resources.enter_context(server)

        from goexplore.client import Client

        yield Session(resources.enter_context(Client(url, server.config.token if server else None)), server)


def _start_or_attach(config: ServiceConfig, warm_up: bool) -> tuple["Server | None", str]:
    from goexplore_service.server import Server

    deadline = time.monotonic() + ATTACH_SECONDS
    while True:
        try:
            server = Server(config, warm_up)
        except AlreadyServedError as served:
            if served.url and _answers(served.url):
                return None, served.url
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)  # that service is starting or stopping
        else:
            return server, server.url


def _answers(url: str) -> bool:
    from goexplore.client import Client

    with Client(url) as client:
        try:
            client.service()
        except UnavailableError:
            return False
    return True
