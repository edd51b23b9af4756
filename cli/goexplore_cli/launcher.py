"""Keeps workers running, as processes of this machine or wherever a subclass puts them."""

import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from goexplore.errors import GoExploreError, missing_extra
from goexplore.processes import single_threaded_environment, usable_cores
from goexplore_cli.connecting import Session
from goexplore_cli.stopping import GRACE_SECONDS

MAX_QUICK_FAILURES = 5
QUICK_SECONDS = 15

Crew = Mapping[str, Sequence[str]]
"""Workers by name, each as the arguments of `goexplore worker`, such as ["explore", "--run", "1"]."""


class Ending(NamedTuple):
    is_quick_failure: bool
    last_words: str


class RunningWorker(Protocol):
    def has_ended(self) -> bool: ...

    def ask_to_stop(self) -> None: ...

    def finish(self) -> Ending:
        """Wait for the end, and force it if it does not come in time."""


class WorkerProcess:
    def __init__(self, arguments: Sequence[str], token: str | None) -> None:
        self._started_at = time.monotonic()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        # The worker watches its stdin, which closes however this process ends.
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "goexplore_cli", "worker", *arguments, "--supervised"],
            stdin=subprocess.PIPE,
            stdout=2,
            stderr=self._log,
            env=single_threaded_environment() | ({"GOEXPLORE_TOKEN": token} if token else {}),
        )

    def has_ended(self) -> bool:
        return self.child.poll() is not None

    def ask_to_stop(self) -> None:
        assert self.child.stdin
        self.child.stdin.close()

    def finish(self) -> Ending:
        self.ask_to_stop()
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(GRACE_SECONDS)
        self.child.kill()
        status = self.child.wait()
        with self._log:
            self._log.seek(0)
            lines = self._log.read().decode(errors="replace").strip().splitlines()
        return Ending(
            is_quick_failure=status != 0 and time.monotonic() - self._started_at < QUICK_SECONDS,
            last_words=lines[-1] if lines and status > 0 else f"it ended with status {status}.",
        )


class Launcher(ABC):
    def __init__(self, url: str, token: str | None, plugins: Sequence[str] | None) -> None:
        # A worker on a cluster does not start in this folder.
        located = [Path(plugin).absolute() if plugin.endswith(".py") else plugin for plugin in plugins or ()]
        self._arguments = [f"--url={url}", *(f"--plugin={plugin}" for plugin in located)]
        self._token = token
        self._workers: dict[str, RunningWorker] = {}
        self._quick_failures: dict[str, int] = {}

    @property
    @abstractmethod
    def cores(self) -> int:
        """How many explore workers there is room for."""

    @abstractmethod
    def _start(self, arguments: Sequence[str]) -> RunningWorker: ...

    def keep(self, crew: Crew) -> None:
        """Start those that are missing or have died, and stop those that are no longer wanted."""
        unwanted = [self._workers.pop(name) for name in self._workers.keys() - crew.keys()]
        for worker in unwanted:
            worker.ask_to_stop()
        for worker in unwanted:
            worker.finish()
        for name, arguments in crew.items():
            if name not in self._workers:
                self._quick_failures[name] = 0
            elif self._workers[name].has_ended():
                ending = self._workers.pop(name).finish()
                self._quick_failures[name] = self._quick_failures[name] + 1 if ending.is_quick_failure else 0
                if self._quick_failures[name] == MAX_QUICK_FAILURES:
                    raise GoExploreError(f"The {arguments[0]} worker keeps failing: {ending.last_words}")
            else:
                continue
            self._workers[name] = self._start([*arguments, f"--name={name}", *self._arguments])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.keep({})


class LocalLauncher(Launcher):
    @property
    def cores(self) -> int:
        return usable_cores()

    def _start(self, arguments: Sequence[str]) -> RunningWorker:
        return WorkerProcess(arguments, self._token)


@contextmanager
def launch(session: Session, plugins: Sequence[str] | None, ray_address: str | None) -> Iterator[Launcher]:
    """A launcher for this machine or, with `ray_address`, for that cluster."""
    if ray_address is None:
        with LocalLauncher(session.client.url, session.token, plugins) as launcher:
            yield launcher
        return
    if find_spec("ray") is None:
        raise missing_extra("--ray", "ray")

    from goexplore_cli.ray_launcher import RayLauncher, connect_to_ray, url_for_cluster

    with connect_to_ray(ray_address), RayLauncher(url_for_cluster(session), session.token, plugins) as on_ray:
        yield on_ray
