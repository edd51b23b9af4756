"""Turns Ctrl-C, SIGTERM and a launcher's death into an orderly stop."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from goexplore_cli.logs import start_logging

if TYPE_CHECKING:
    from goexplore.client import Client

WORKER_PATIENCE_SECONDS = 3600
"""How long a worker waits for a service that has gone away."""
GRACE_SECONDS = 20


def stop_on_signals() -> threading.Event:
    """An event that the first Ctrl-C or SIGTERM sets. The second one ends the process at once."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # the interrupted thread may hold the event's lock

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    return stop


@contextmanager
def worker_session(
    url: str, plugins: Sequence[str] | None, is_supervised: bool
) -> Iterator[tuple["Client", threading.Event]]:
    """A patient client and a stop event. A supervised worker also stops when its launcher closes stdin."""
    stop = stop_on_signals()
    start_logging()

    from goexplore.client import Client
    from goexplore.registry import load_plugins

    load_plugins(plugins or ())
    with Client(url) as client:

        def watch_launcher() -> None:
            os.read(0, 1)
            stop.set()

        def wind_down() -> None:
            stop.wait()
            client.patience = 0
            time.sleep(GRACE_SECONDS)
            os._exit(1)

        for watcher in (wind_down, watch_launcher) if is_supervised else (wind_down,):
            threading.Thread(target=watcher, daemon=True).start()
        client.patience = 5  # enough for a service that is just starting, yet a wrong address fails soon
        client.service()
        client.patience = 0 if stop.is_set() else WORKER_PATIENCE_SECONDS
        yield client, stop
