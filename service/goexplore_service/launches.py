"""Requests for workers, passed from the UI to the command that embeds the service."""

import threading

from goexplore.errors import ConflictError
from goexplore.models import Launch


class Launches:
    def __init__(self) -> None:
        self.has_launcher = False
        self._waiting: set[Launch] = set()
        self._lock = threading.Lock()

    def add(self, launch: Launch, url: str) -> None:
        if not self.has_launcher:
            raise ConflictError(
                f"This service starts no workers; add one with: goexplore worker {launch.worker} --url {url}"
            )
        with self._lock:
            self._waiting.add(launch)

    def take(self) -> set[Launch]:
        """Called regularly by a launcher."""
        with self._lock:
            self.has_launcher = True
            waiting, self._waiting = self._waiting, set()
        return waiting
