"""A supervised pool of simulator processes. ALE can exit or crash its process, so none runs in the API's."""

import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import ParamSpec, TypeVar, get_type_hints

import msgspec

from goexplore.errors import GoExploreError, InvalidInputError
from goexplore.processes import single_threaded_environment
from goexplore_service.simulation import channel

P = ParamSpec("P")
T = TypeVar("T")

MAX_PROCESSES = 3
TASK_SECONDS = 590


class SimulatorPool:
    def __init__(self, plugins: Sequence[str] = ()) -> None:
        self._plugins = list(plugins)
        self._slots = threading.Semaphore(MAX_PROCESSES)
        self._lock = threading.Lock()
        self._all: set[subprocess.Popen[bytes]] = set()
        self._idle: list[subprocess.Popen[bytes]] = []

    def warm_up(self, count: int = MAX_PROCESSES) -> None:
        """Have this many processes from now on, so that no task waits for their imports."""
        with self._lock:
            while len(self._all) < count:
                self._idle.insert(0, self._start())

    def call(self, task: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a module-level function in a simulator process. Its annotations say how values travel."""
        with self._slots:
            process = self._take()
            assert process.stdin
            assert process.stdout
            deadline = threading.Timer(TASK_SECONDS, process.kill)
            deadline.daemon = True
            deadline.start()
            try:
                channel.send(process.stdin, (f"{task.__module__}:{task.__name__}", args, kwargs))
                error, result = channel.receive(process.stdout)
            except (EOFError, OSError, msgspec.DecodeError):
                self._stop(process)
                raise GoExploreError(f"The simulator crashed or took over {TASK_SECONDS} seconds.") from None
            finally:
                deadline.cancel()
            self._idle.append(process)
        if error is not None:
            raise InvalidInputError(error)
        converted: T = channel.convert(result, get_type_hints(task)["return"])
        return converted

    def close(self) -> None:
        for process in list(self._all):
            self._stop(process)

    def _take(self) -> subprocess.Popen[bytes]:
        with self._lock:
            while self._idle:
                process = self._idle.pop()
                if process.poll() is None:
                    return process
                self._stop(process)
            return self._start()

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "goexplore_service.simulation.process", *self._plugins],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=single_threaded_environment(),
        )
        self._all.add(process)
        return process

    def _stop(self, process: subprocess.Popen[bytes]) -> None:
        self._all.discard(process)
        with suppress(BrokenPipeError), process:
            process.kill()
