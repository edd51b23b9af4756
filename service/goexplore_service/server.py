"""A running service: database, simulator pool and HTTP server."""

import socket
import threading
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Self

from goexplore.errors import InvalidInputError
from goexplore.registry import load_plugins
from goexplore_service.config import DEFAULT_PORT, ServiceConfig, is_loopback
from goexplore_service.secret_files import kept_secret
from goexplore_service.simulation.pool import SimulatorPool


class Server:
    """Serves from a thread: `with Server(ServiceConfig("my.db")) as server: Client(server.url)`."""

    def __init__(self, config: ServiceConfig, warm_up: bool = False) -> None:
        """With `warm_up`, a simulator process starts at once instead of on first use."""
        self.config = config
        self._makes_token = config.token is None and not is_loopback(config.host)
        load_plugins(config.plugins)
        with ExitStack() as resources:
            simulators = SimulatorPool(config.plugins)
            resources.callback(simulators.close)
            if warm_up:
                simulators.warm_up(1)
            self._serve(simulators, resources)
            self._resources = resources.pop_all()

    def _serve(self, simulators: SimulatorPool, resources: ExitStack) -> None:
        # Imported late: this overlaps with the simulator's start, and a command that attaches skips some.
        from goexplore_service.storage.database import Database

        database = Database(self.config.database)
        resources.callback(database.close)
        listener = resources.enter_context(_listen(self.config.host, self.config.port))
        self.url = _url(listener)
        if self._makes_token:
            self.config = replace(self.config, token=kept_secret(database.token_file))
        database.announce(self.url)

        import uvicorn

        from goexplore_service.app import create_app
        from goexplore_service.context import Context
        from goexplore_service.runs import Runs

        runs = Runs(database, simulators, self.config.lease_seconds)
        self.context = Context(self.config, database, simulators, runs)
        http = uvicorn.Server(
            uvicorn.Config(
                create_app(self.context),
                log_config=None,
                access_log=False,
                lifespan="off",
                ws="none",
                timeout_keep_alive=75,
                timeout_graceful_shutdown=10,
            )
        )
        thread = threading.Thread(target=http.run, args=([listener],), name="goexplore service", daemon=True)
        thread.start()
        resources.callback(thread.join)
        resources.callback(simulators.close)  # so that no request is left waiting for one
        resources.callback(setattr, http, "should_exit", True)

    @property
    def link(self) -> str:
        """The address to open in a browser. It holds the token only if the service made it."""
        return f"{self.url}/#token={self.config.token}" if self._makes_token else self.url

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _listen(host: str, port: int | None) -> socket.socket:
    if port is None:
        with suppress(InvalidInputError):
            return _listen(host, DEFAULT_PORT)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port or 0), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InvalidInputError(f"Cannot listen on {host} port {port}: {cause}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
