"""Keeps workers running on a Ray cluster. Ray only places them: they talk to the service as anywhere else."""

import logging
import signal
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any

import httpx
import ray
from ray.exceptions import RayActorError, RayError

from goexplore.errors import GoExploreError, InvalidInputError
from goexplore_cli.connecting import Session
from goexplore_cli.launcher import Ending, Launcher, RunningWorker, WorkerProcess
from goexplore_cli.output import say
from goexplore_cli.stopping import GRACE_SECONDS
from goexplore_service.config import is_loopback

CONNECT_SECONDS = 10


@contextmanager
def connect_to_ray(address: str) -> Iterator[None]:
    """Join a running cluster. None is ever started here."""
    address = address.strip()
    with ExitStack() as resources:
        resources.enter_context(redirect_stdout(sys.stderr))  # Ray prints news of its nodes
        our_handler = signal.getsignal(signal.SIGTERM)
        try:
            if address != "auto":
                _knock(address)
            resources.callback(ray.shutdown)
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, RuntimeError, ValueError, RayError) as error:
            raise GoExploreError(f"Cannot join the Ray cluster at {address}: {_one_line(error)}.") from None
        signal.signal(signal.SIGTERM, our_handler)  # Ray's would exit before the workers have reported
        yield


def _knock(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not host or not port.isdecimal() or int(port) >= 2**16:
        raise ValueError("its address must be HOST:PORT or auto")
    socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".")


def url_for_cluster(session: Session) -> str:
    """The service's address as the cluster's other machines need it."""
    url, this_machine = httpx.URL(session.client.url), ray.util.get_node_ip_address()
    if session.server and session.server.config.host in ("0.0.0.0", "::"):
        return str(url.copy_with(host=this_machine))
    machines = {node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]}
    if is_loopback(url.host) and machines != {this_machine}:
        raise InvalidInputError(
            f"The cluster's other machines cannot reach {url}: serve with --host 0.0.0.0, "
            "and name this machine in any --url."
        )
    return str(url)


class _Host:
    """The Ray actor that holds one worker's place. The worker ends with it, and it ends with the command."""

    def __init__(self, arguments: Sequence[str], token: str | None) -> None:
        self._process = WorkerProcess(arguments, token)

    def check_in(self) -> None:
        pass

    def ask_to_stop(self) -> None:
        self._process.ask_to_stop()

    def wait(self) -> Ending:
        self._process.child.wait()
        return self._process.finish()


_HOST: Any = ray.remote(_Host)


class _PlacedWorker:
    def __init__(self, host: Any) -> None:
        self._host = host
        self._placement = host.check_in.remote()
        self._ending = host.wait.remote()

    def has_ended(self) -> bool:
        return _is_ready(self._ending)

    def ask_to_stop(self) -> None:
        self._host.ask_to_stop.remote()

    def finish(self) -> Ending:
        try:
            # One that still waits for room in the cluster has nothing to report.
            ending: Ending = ray.get(self._ending, timeout=GRACE_SECONDS * _is_ready(self._placement))
        except RayError as error:
            if isinstance(error, RayActorError) and error.actor_init_failed:
                return Ending(True, str(error).strip().splitlines()[-1])
            if isinstance(error, RayActorError):
                say("A worker was lost with its Ray node or process.")
            return Ending(False, "")
        finally:
            ray.kill(self._host)
        return ending


def _is_ready(result: Any) -> bool:
    ready, _ = ray.wait([result], timeout=0)
    return bool(ready)


class RayLauncher(Launcher):
    @property
    def cores(self) -> int:
        return int(ray.cluster_resources().get("CPU", 0))

    def _start(self, arguments: Sequence[str]) -> RunningWorker:
        # Explorers may take every CPU, so a scorer or trainer that asked for one might never be placed.
        cpus = int(arguments[0] == "explore")
        gpus = int(arguments[0] == "robustify" and "GPU" in ray.cluster_resources())
        host = _HOST.options(num_cpus=cpus, num_gpus=gpus, max_concurrency=2)
        return _PlacedWorker(host.remote(arguments, self._token))
