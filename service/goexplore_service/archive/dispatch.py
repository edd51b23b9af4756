"""Decides what each lease holds."""

from collections import deque
from math import ceil

import numpy as np

from goexplore.cells import Ids
from goexplore.heuristics import Choice, Heuristic
from goexplore.protocol import KNOWN_CELL, LeaseRequest
from goexplore.representations import REPRESENTATIONS, FitStatus
from goexplore_service.archive.leases import LeaseBook
from goexplore_service.archive.table import CellTable
from goexplore_service.storage.records import RunRecord

FIRST_LEASE_STEPS = 200
CROWD_LEASES, FIRST_LEASE_STEPS_IN_A_CROWD = 8, 100
PLAIN_SHARE = 1 / 8
"""The size of a lease, as a share of what has been explored."""
ADAPTIVE_SHARE = 1 / 12
"""The same for all open leases together."""
STEPS_PER_OPEN_LEASE = 20
"""With very many workers, leases grow past `lease_steps` to limit the requests a second."""
MAX_LEASE_STEPS = 10_000
MAX_STARTS = 500
MAX_STALE = 500
MAX_STALE_SHARE = 0.1
"""Exploring waits while more of the archive than this has no key."""
FLOOD_CELLS, FLOOD_STEPS_PER_CELL = 250, 5


class Dispatcher:
    def __init__(self, run: RunRecord, table: CellTable, book: LeaseBook) -> None:
        self.requested: deque[int] = deque(maxlen=100)
        """Cells that a user asked to explore from."""
        self.rng = np.random.default_rng([run.settings.seed, run.state.revision])
        self._run = run
        self._table = table
        self._book = book
        self._frames_per_start = float(run.settings.rollout.steps * run.definition.environment.frame_skip)

    def known_cells(self, request: LeaseRequest) -> bytes:
        """The cells that the worker has not heard of yet."""
        table, state = self._table, self._run.state
        is_up_to_date = request.key_version == state.key_version and request.revision <= state.revision
        ids = np.flatnonzero(table["revision"] > (request.revision if is_up_to_date else 0))
        ids = ids[~(table["is_stale"][ids] | table["is_shadowed"][ids])]
        known = np.empty(len(ids), KNOWN_CELL)
        for name in ("key", "score", "length"):
            known[name] = table[name][ids]
        return known.tobytes()

    def stale_cells(self) -> Ids:
        if not self._table.stale_count:
            return np.zeros(0, np.intp)
        is_free = self._table["is_stale"].copy()
        for lease in self._book.open.values():
            is_free[lease.stale] = False
        return np.flatnonzero(is_free)[:MAX_STALE]

    def frames(self) -> int:
        """The next lease's budget. Early leases are short, since early finds matter to every worker."""
        settings, explored = self._run.settings, self._run.state.progress.frames
        if self._table.stale_count > MAX_STALE_SHARE * self._table.count:
            return 0
        frame_skip = self._run.definition.environment.frame_skip
        # Adaptive search gains most from fresh news, so the more leases are open, the shorter each is.
        open_leases = len(self._book.open)
        share = ADAPTIVE_SHARE / (open_leases + 1) if settings.rollout.adaptive else PLAIN_SHARE
        longest = max(settings.lease_steps, min(STEPS_PER_OPEN_LEASE * open_leases, MAX_LEASE_STEPS))
        shortest = FIRST_LEASE_STEPS if open_leases < CROWD_LEASES else FIRST_LEASE_STEPS_IN_A_CROWD
        steps = min(longest, max(shortest, int(share * explored / frame_skip)))
        if settings.frames is not None:
            leased = sum(lease.frames for lease in self._book.open.values())
            steps = min(steps, (settings.frames - explored - leased) // frame_skip)
        return max(steps, 0) * frame_skip

    def choose(self, heuristic: Heuristic, frames: int) -> Choice:
        count = min(ceil(frames / self._frames_per_start), MAX_STARTS)
        if count == 0:
            return Choice(np.zeros(0, np.intp))
        if self.requested and self._table["selectable"][cell := self.requested.popleft()]:
            return Choice(np.full(count, cell, np.intp))
        return heuristic.choose(self._table.view(), count, self.rng)

    def note_usage(self, frames: int, starts: int) -> None:
        """Learn how many starts fill a lease."""
        if frames and starts:
            self._frames_per_start += 0.2 * (frames / starts - self._frames_per_start)

    def refit(self) -> FitStatus | None:
        """What a worker needs for a refit, if one is due and nobody is at it."""
        if self._table.stale_count or any(lease.is_refit for lease in self._book.open.values()):
            return None
        state = self._run.state
        status = FitStatus(
            state.progress.frames, state.frames_at_last_fit, state.progress.cells, self._is_flooded()
        )
        representation = REPRESENTATIONS[self._run.settings.cells or ""]
        is_due = representation.is_refit_due(representation.Options.parse(state.cell_options), status)
        return status if is_due else None

    def _is_flooded(self) -> bool:
        if self._table.count <= FLOOD_CELLS:
            return False
        state, began = self._run.state, int(self._table["found_at"][-FLOOD_CELLS])
        steps = (state.progress.frames - began) / self._run.definition.environment.frame_skip
        return began > state.frames_at_last_fit and steps < FLOOD_CELLS * FLOOD_STEPS_PER_CELL
