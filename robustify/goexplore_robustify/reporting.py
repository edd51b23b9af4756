"""A claimed job's line to the service."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, Self

from goexplore.client import Client
from goexplore.job_protocol import Claim, Heartbeat, Orders

HEARTBEAT_SECONDS = 1.0


class Reporter:
    """Sends heartbeats from a thread, so that neither a slow update nor a slow upload holds the other up."""

    def __init__(self, client: Client, claim: Claim) -> None:
        self._client = client
        self._claim = claim
        self._news = Heartbeat(claim.token)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._beat, daemon=True)
        self._send()

    @property
    def orders(self) -> Orders:
        """The service's latest answer. Raises whatever stopped the heartbeats."""
        if self._failure:
            raise self._failure
        return self._orders

    @contextmanager
    def news(self) -> Iterator[Heartbeat]:
        """The next heartbeat, to be added to."""
        with self._lock:
            yield self._news

    def end(
        self,
        how: Literal["finished", "failed", "released"],
        obeyed: Orders | None = None,
        error: str | None = None,
    ) -> None:
        """Send what is left, and give the job up."""
        self._stop()
        self._news.end, self._news.obeyed, self._news.error = how, obeyed, error
        self._send()

    def _beat(self) -> None:
        try:
            while not self._closing.wait(HEARTBEAT_SECONDS):
                self._send()
        except Exception as error:
            self._failure = error

    def _send(self) -> None:
        with self._lock:
            news, self._news = self._news, Heartbeat(self._claim.token)
        self._orders = self._client.heartbeat(self._claim.job, news)

    def _stop(self) -> None:
        self._closing.set()
        self._thread.join()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
