"""What the workers that take leases have in common."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from goexplore.client import Client
from goexplore.errors import GoExploreError, NotFoundError, UnavailableError
from goexplore.models import Run

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.2
RETRY_SECONDS = 60
"""After this, a run that refused the worker is tried again: it may have been rebuilt meanwhile."""


def serve_all_runs(
    client: Client,
    stop: threading.Event,
    is_wanted: Callable[[Run], bool],
    take_turn: Callable[[Run], object],
) -> None:
    """Until `stop`, give a turn to the wanted run with the fewest workers, and then the fewest frames."""
    refused: dict[int, float] = {}
    while not stop.is_set():
        refused = {run_id: at for run_id, at in refused.items() if time.monotonic() < at + RETRY_SECONDS}
        runs = [run for run in client.runs() if is_wanted(run) and run.id not in refused]
        if not runs:
            stop.wait(POLL_SECONDS)
            continue
        run = min(runs, key=lambda run: (run.workers, run.frames))
        try:
            take_turn(run)
        except UnavailableError:
            raise
        except GoExploreError as error:
            refused[run.id] = time.monotonic()
            if not isinstance(error, NotFoundError):
                logger.error("Leaving the run %r: %s", run.name, error)


@contextmanager
def reporting_failure(client: Client, run_id: int, worker: str) -> Iterator[None]:
    """Tell the service why a worker gives up, so that its leases are freed and the UI shows the cause."""
    try:
        yield
    except (UnavailableError, NotFoundError):
        raise
    except Exception as error:
        with suppress(GoExploreError):
            client.leave(run_id, worker, str(error) or repr(error))
        raise
