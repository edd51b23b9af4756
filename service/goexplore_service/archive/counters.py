"""Visit counters, and the log that makes them durable.

Each report logs the new values of the counters it touched, plus those of as many other cells in rotation.
Once that sweep has covered every cell, older log rows say nothing more and are deleted.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from goexplore.cells import COUNTERS, Ids
from goexplore.protocol import Outcome
from goexplore_service.archive.table import ALL_COUNTERS, CellTable
from goexplore_service.storage.records import Changes

LOG_ENTRY = np.dtype([("id", "<i4"), *((name, "<i8") for name in ALL_COUNTERS)])


def _read(table: CellTable, ids: Ids) -> NDArray[Any]:
    entries = np.zeros(len(ids), LOG_ENTRY)
    entries["id"] = ids
    exists = ids < table.count
    for name in ALL_COUNTERS:
        entries[name][exists] = table[name][ids[exists]]
    return entries


def count(
    table: CellTable,
    visited: Ids,
    rollouts: NDArray[Any],
    reset: Ids,
    starts: Ids,
    outcomes: Sequence[Outcome],
) -> NDArray[Any]:
    """The new counters of every touched cell."""
    ids = np.unique(np.concatenate([visited, reset, starts]))
    entries = _read(table, ids)
    for name in ("seen", "visits"):
        np.add.at(entries[name], ids.searchsorted(visited), rollouts.astype(np.int64))
    for name in COUNTERS:
        entries[name][ids.searchsorted(reset)] = 0
    # Outcomes come after the reset, since a worker may explore from a cell that it has just improved.
    rows = ids.searchsorted(starts)
    np.add.at(entries["chosen"], rows, 1)
    np.add.at(entries["wins"], rows, [int(outcome.new + outcome.improved > 0) for outcome in outcomes])
    np.add.at(entries["deaths"], rows, [int(outcome.died) for outcome in outcomes])
    np.add.at(entries["steps"], rows, [outcome.steps for outcome in outcomes])
    return entries


def log(table: CellTable, entries: NDArray[Any], changes: Changes) -> None:
    """Add `entries` and the next part of the sweep to `changes`."""
    state = changes.state
    if not len(entries):
        return
    if state.sweep_cursor == 0:
        state.sweep_started_at = state.revision
    end = min(state.sweep_cursor + len(entries), table.count)
    swept = _read(table, np.setdiff1d(np.arange(state.sweep_cursor, end), entries["id"], assume_unique=True))
    changes.counters = zstandard.compress(swept.tobytes() + entries.tobytes(), 1)
    state.sweep_cursor = end % table.count
    if state.sweep_cursor == 0:
        changes.counters_obsolete_before = state.sweep_started_at


def from_log(packed: bytes) -> NDArray[Any]:
    return np.frombuffer(zstandard.decompress(packed), LOG_ENTRY)


def write(table: CellTable, entries: NDArray[Any]) -> Ids:
    ids: Ids = entries["id"].astype(np.intp)
    for name in ALL_COUNTERS:
        table[name][ids] = entries[name]
    return ids
