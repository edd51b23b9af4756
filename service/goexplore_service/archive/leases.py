"""Who is working on what. Kept in memory only: after a restart, old leases are still honoured as late."""

import secrets
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from goexplore.cells import Ids
from goexplore.models import Worker

RATE_WINDOW_SECONDS = 10.0
MAX_REMEMBERED_WORKERS = 2000


@dataclass
class OpenLease:
    worker: str
    frames: int
    starts: Ids
    stale: Ids
    is_refit: bool
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    opened_at: float = field(default_factory=time.monotonic)
    is_worker_lost: bool = False
    is_trial: bool = False
    """It holds one suspected cell and nothing else."""
    has_asked_ahead: bool = False

    @property
    def cells(self) -> list[int]:
        return [*self.starts.tolist(), *self.stale.tolist()]


@dataclass
class _WorkerRecord:
    process: str
    last_seen: float = 0.0
    frames: int = 0
    has_left: bool = False
    error: str | None = None
    recent: deque[tuple[float, int]] = field(default_factory=deque)
    """When it last reported, and its frames by then."""

    def rate(self) -> float:
        if len(self.recent) < 2 or time.monotonic() - self.recent[-1][0] > RATE_WINDOW_SECONDS:
            return 0.0
        (first_at, first), (last_at, last) = self.recent[0], self.recent[-1]
        return 0.0 if self.has_left else (last - first) / max(last_at - first_at, 1e-3)


class LeaseBook:
    def __init__(self, lease_seconds: float) -> None:
        self.open: dict[str, OpenLease] = {}
        self._lease_seconds = lease_seconds
        self._workers: dict[str, _WorkerRecord] = {}
        self._counted_until: float | None = None

    def greet(self, worker: str, process: str) -> list[OpenLease]:
        """Note that a worker asked for work. Returns the leases that have lapsed, by anyone."""
        now = time.monotonic()
        record = self._workers.pop(worker, None) or _WorkerRecord(process)
        self._workers[worker] = record
        lapsed = []
        for lease in list(self.open.values()):
            has_restarted = lease.worker == worker and record.process != process
            if has_restarted or now - lease.opened_at > self._lease_seconds:
                holder = self._workers.get(lease.worker)
                lease.is_worker_lost = has_restarted or holder is None or self._is_silent(holder)
                lapsed.append(self.open.pop(lease.id))
        record.process, record.last_seen, record.has_left = process, now, False
        if len(self._workers) > MAX_REMEMBERED_WORKERS:
            del self._workers[next(iter(self._workers))]
        return lapsed

    def grant(self, lease: OpenLease) -> None:
        is_idle = self._counted_until is None or lease.opened_at - self._counted_until > 1
        if is_idle and not self.open:
            self._counted_until = lease.opened_at
        self.open[lease.id] = lease

    def uncounted_seconds(self) -> float:
        """Exploring time since this was last asked."""
        now = time.monotonic()
        since, self._counted_until = self._counted_until, now
        return 0.0 if since is None else min(now - since, self._lease_seconds)

    def close(self, lease_id: str, worker: str, frames: int) -> OpenLease | None:
        if record := self._workers.get(worker):
            record.last_seen = now = time.monotonic()
            record.frames += frames
            record.recent.append((now, record.frames))
            while len(record.recent) > 2 and now - record.recent[0][0] > RATE_WINDOW_SECONDS:
                record.recent.popleft()
        return self.open.pop(lease_id, None)

    def leave(self, worker: str, error: str | None) -> list[OpenLease]:
        """Note that a worker has stopped. Returns the leases that it held."""
        record = self._workers.setdefault(worker, _WorkerRecord(process=""))
        record.has_left, record.error, record.last_seen = True, error, time.monotonic()
        held = [self.open.pop(lease.id) for lease in list(self.open.values()) if lease.worker == worker]
        for lease in held:
            lease.is_worker_lost = error is not None
        return held

    def workers(self) -> list[Worker]:
        holders = Counter(lease.worker for lease in self.open.values())
        return [
            Worker(
                name=name,
                status=self._status(record, name in holders),
                frames=record.frames,
                frames_per_second=record.rate(),
                leases=holders[name],
                last_seen=datetime.fromtimestamp(time.time() - time.monotonic() + record.last_seen, UTC),
                last_error=record.error,
            )
            for name, record in sorted(self._workers.items())
        ]

    def _is_silent(self, record: _WorkerRecord) -> bool:
        return time.monotonic() - record.last_seen > self._lease_seconds / 2

    def _status(self, record: _WorkerRecord, has_lease: bool) -> Literal["working", "idle", "lost", "failed"]:
        if record.has_left:
            return "failed" if record.error else "idle"
        if self._is_silent(record):
            return "lost"
        return "working" if has_lease else "idle"
