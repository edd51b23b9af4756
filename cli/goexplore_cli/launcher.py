"""Keeps worker processes running on this machine."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

from goexplore.errors import GoExploreError
from goexplore.processes import single_threaded_environment
from goexplore_cli.stopping import GRACE_SECONDS

MAX_QUICK_FAILURES = 5
QUICK_SECONDS = 15

Crew = Mapping[str, Sequence[str]]
"""Workers by name, each as the arguments of `goexplore worker`, such as ["explore", "--run", "1"]."""


class _Process:
    def __init__(self, command: list[str], environment: dict[str, str], quick_failures: int) -> None:
        self.quick_failures = quick_failures
        self.started_at = time.monotonic()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        # The worker watches its stdin, which closes however this process ends.
        self.child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=2, stderr=self._log, env=environment
        )

    def ask_to_stop(self) -> None:
        assert self.child.stdin
        self.child.stdin.close()

    def finish(self) -> str:
        """Wait for the end, and return the last thing that the worker said."""
        self.ask_to_stop()
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(GRACE_SECONDS)
        self.child.kill()
        status = self.child.wait()
        with self._log:
            self._log.seek(0)
            lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines and status > 0 else f"it ended with status {status}."


class LocalLauncher:
    def __init__(self, url: str, token: str | None, plugins: Sequence[str] | None) -> None:
        self._arguments = [
            f"--url={url}",
            "--supervised",
            *(f"--plugin={plugin}" for plugin in plugins or ()),
        ]
        self._token = {"GOEXPLORE_TOKEN": token} if token else {}
        self._processes: dict[str, _Process] = {}

    def keep(self, crew: Crew) -> None:
        """Start those that are missing or have died, and stop those that are no longer wanted."""
        unwanted = [self._processes.pop(name) for name in self._processes.keys() - crew.keys()]
        for process in unwanted:
            process.ask_to_stop()
        for process in unwanted:
            process.finish()
        for name, arguments in crew.items():
            quick_failures = 0
            if old := self._processes.get(name):
                if old.child.poll() is None:
                    continue
                last_words = self._processes.pop(name).finish()
                if old.child.returncode and time.monotonic() - old.started_at < QUICK_SECONDS:
                    quick_failures = old.quick_failures + 1
                if quick_failures == MAX_QUICK_FAILURES:
                    raise GoExploreError(f"The {arguments[0]} worker keeps failing: {last_words}")
            command = [sys.executable, "-P", "-m", "goexplore_cli", "worker", *arguments, f"--name={name}"]
            environment = single_threaded_environment() | self._token
            self._processes[name] = _Process(command + self._arguments, environment, quick_failures)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.keep({})
