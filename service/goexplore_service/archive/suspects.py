"""Finds the cells that kill workers, without blaming those that only shared a lease with one.

Workers also die of pre-emption, many at once. So the cells of a lost worker are only suspects: each is tried
again in a lease of its own, by a worker that holds nothing else.
"""

from collections.abc import Iterable, Sequence

from goexplore_service.archive.leases import LeaseBook, OpenLease
from goexplore_service.archive.table import CellTable

MAX_FATAL_TRIALS = 2


class Suspects:
    def __init__(self, table: CellTable, book: LeaseBook) -> None:
        self._table = table
        self._book = book
        self._fatal_trials: dict[int, int] = {}

    def accuse(self, lapsed: Sequence[OpenLease]) -> list[int]:
        """Note leases that will get no report. Returns the cells that are now known to be poisoned."""
        poisoned = []
        for lease in lapsed:
            for cell in lease.cells if lease.is_worker_lost else ():
                self._fatal_trials[cell] = self._fatal_trials.get(cell, 0) + lease.is_trial
                if self._fatal_trials[cell] >= MAX_FATAL_TRIALS:
                    poisoned.append(cell)
        self.clear(poisoned)
        return poisoned

    def clear(self, cells: Iterable[int]) -> None:
        for cell in cells if self._fatal_trials else ():
            self._fatal_trials.pop(cell, None)

    def next_for(self, worker: str, may_explore: bool) -> int | None:
        """The cell for this worker to try, if there is one and the worker is free."""
        leases = self._book.open.values()
        if not self._fatal_trials or any(lease.worker == worker for lease in leases):
            return None
        on_trial = {cell for lease in leases if lease.is_trial for cell in lease.cells}
        for cell in list(self._fatal_trials):
            is_stale = self._table["is_stale"][cell]
            if not (is_stale or self._table["selectable"][cell]):
                del self._fatal_trials[cell]
            elif cell not in on_trial and (is_stale or may_explore):
                return cell
        return None

    def must_report_first(self, worker: str) -> bool:
        """A worker asks ahead once. If it asks again, its trial never reached it."""
        for lease in self._book.open.values() if self._fatal_trials else ():
            if lease.worker == worker and lease.is_trial:
                lease.is_trial = not lease.has_asked_ahead
                lease.has_asked_ahead = True
                return lease.is_trial
        return False
