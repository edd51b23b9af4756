"""Logs what happens to runs and their workers."""

import logging
import time

from goexplore.models import Run
from goexplore_service.runs import Runs

logger = logging.getLogger(__name__)

PROGRESS_SECONDS = 60


class Journal:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._logged: dict[int, tuple[str, float]] = {}
        """Each run's status in its last line, and that line's time."""
        self._workers: dict[int, dict[str, str]] = {}

    def update(self) -> None:
        """Log what has changed since the last call."""
        now = time.monotonic()
        for run in map(self._runs.describe, self._runs.records()):
            status, logged_at = self._logged.setdefault(run.id, ("finished", now))
            if run.status != status or (run.workers and now - logged_at >= PROGRESS_SECONDS):
                self._logged[run.id] = run.status, now
                logger.info(_progress(run))
            if run.workers or run.id in self._workers:  # asking about any other would load its archive
                self._note_workers(run)

    def _note_workers(self, run: Run) -> None:
        archive = self._runs.archive(run.id)
        with archive.lock:
            workers = archive.book.workers()
        known = self._workers.get(run.id, {})
        news = {w.name: f"is {w.status}" if w.status == "lost" else "has joined" for w in workers}
        news |= {w.name: f"has failed with {w.last_error!r}" for w in workers if w.status == "failed"}
        for name, event in news.items():
            if known.get(name) != event:
                level = logging.INFO if event == "has joined" else logging.WARNING
                logger.log(level, "Worker %r of run %r %s", name, run.name, event)
        self._workers[run.id] = news


def _progress(run: Run) -> str:
    return (
        f"Run {run.name!r} is {run.status}: {run.frames:,} frames, {run.cells:,} cells, "
        f"exploration score {run.best_score or 0:g}, {run.workers} workers, "
        f"{run.frames_per_second:,.0f} frames/s"
    )
