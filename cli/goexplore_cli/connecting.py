"""From `--url` or `--db` to a client, starting the embedded service if need be."""

import gc
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from goexplore.errors import AlreadyServedError, ConflictError, InvalidInputError, UnavailableError
from goexplore.tokens import read_token, token_from_environment
from goexplore_cli.output import say
from goexplore_service.config import DEFAULT_DATABASE, ServiceConfig

if TYPE_CHECKING:
    from goexplore.client import Client
    from goexplore_service.server import Server

ATTACH_SECONDS = 15
PATIENCE_SECONDS = 120

Result = TypeVar("Result")


class Session(NamedTuple):
    client: "Client"
    server: "Server | None"
    """The embedded service, if this command started one."""

    @property
    def link(self) -> str:
        return self.server.link if self.server else self.client.url

    @property
    def token(self) -> str | None:
        return self.client.token


def service_config(
    db: str | None, plugins: Sequence[str] | None, host: str = "127.0.0.1", port: int | None = 0
) -> ServiceConfig:
    return ServiceConfig(
        database=db or os.environ.get("GOEXPLORE_DB") or DEFAULT_DATABASE,
        host=host,
        port=port,
        token=token_from_environment(),
        plugins=tuple(plugins or ()),
    )


def service_url(url: str | None, db: str | None) -> str | None:
    """The address of a separate service, if the command was given one."""
    if url and db:
        raise InvalidInputError("Give either --url or --db, not both.")
    return url or (None if db else os.environ.get("GOEXPLORE_URL"))


def protect_database(output: Path, db: str | None) -> None:
    if output.resolve() == Path(service_config(db, None).database).resolve():
        raise InvalidInputError(f"{output} is the database itself; write to another file.")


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
    url = service_url(url, db)
    with ExitStack() as resources:
        server, token = None, None
        if url is None:
            config = service_config(db, plugins, host, port)
            try:
                server = resources.enter_context(start_service(config, warm_up))
                url, token = server.url, server.config.token
            except AlreadyServedError as served:
                url, token = str(served.url), config.token or _kept_token(config.database)

        from goexplore.client import Client
        from goexplore.registry import load_plugins

        if server is None:  # an embedded service has loaded them
            load_plugins(plugins or ())
        yield Session(resources.enter_context(Client(url, token)), server)


def work_through(
    url: str | None,
    db: str | None,
    plugins: Sequence[str] | None,
    host: str,
    port: int | None,
    stop: threading.Event,
    begin: Callable[["Client"], Result],
    work: Callable[[Session, Result], Result],
) -> Result:
    """Do long `work`. If it borrows another command's service and that stops, resume it on a new one.

    `begin` finds or makes what to work on. Its requests are not retried, as they may not be safe to repeat.
    """
    while True:
        with connect(url, db, plugins, host, port, warm_up=True) as session:
            is_borrowed = not (session.server or service_url(url, db))
            begun = begin(session.client)
            session.client.patience = 0 if is_borrowed else PATIENCE_SECONDS
            try:
                return work(session, begun)
            except UnavailableError:
                if not is_borrowed or stop.is_set():
                    raise
                say("The service that had this database open has stopped; taking over.")


def start_service(config: ServiceConfig, warm_up: bool = False) -> "Server":
    """Raises `AlreadyServedError` only once the service that has the database answers at its `url`."""
    from goexplore_service.server import Server

    deadline = time.monotonic() + ATTACH_SECONDS
    while True:
        try:
            server = Server(config, warm_up)
            gc.freeze()  # or each full collection would walk every library, while all requests wait
            return server
        except AlreadyServedError as served:
            if served.url and _answers(served.url):
                raise
            if time.monotonic() > deadline:
                raise ConflictError(
                    f"{served} It does not answer there; give its address as --url."
                ) from None
            time.sleep(0.1)  # that service is starting or stopping


def _answers(url: str) -> bool:
    from goexplore.client import Client

    with Client(url) as client:
        try:
            client.request("GET", "/session")
        except UnavailableError:
            return False
    return True


def _kept_token(database: str) -> str | None:
    from goexplore_service.storage.engines import database_url, token_file

    file = token_file(database_url(database))
    return read_token(file) if file and file.exists() else None
