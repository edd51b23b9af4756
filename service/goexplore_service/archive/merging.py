"""Works out what a report changes, without changing anything yet."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goexplore.cells import Ids
from goexplore.errors import InvalidInputError
from goexplore.merge import END_KEY, FIRST_KEY, rank
from goexplore.protocol import ROOT_CELL, VISIT, Find, NewKey, Outcome, Report
from goexplore_service.archive import counters
from goexplore_service.archive.table import FEATURE, CellTable
from goexplore_service.storage.records import Blobs, CellRow, Changes, RunState, SegmentRow


class Merge:
    """The archive as it will be: `changes` laid over `table`."""

    def __init__(self, table: CellTable, state: RunState, frames: int = 0) -> None:
        state = state.model_copy(update={"revision": state.revision + 1})
        state.progress = state.progress.model_copy(update={"frames": state.progress.frames + frames})
        self.changes = Changes(state)
        self.added: set[int] = set()
        self.improved: set[int] = set()
        self.starts: Ids = np.zeros(0, np.intp)
        self.outcomes: list[Outcome] = []
        self.counters: NDArray[Any] = np.zeros(0, counters.LOG_ENTRY)
        self._table = table
        self._state = state
        self._owners: dict[int, int] = {}
        self._higher_scores: set[int] = set()

    def row(self, cell: int) -> CellRow:
        return self.changes.cells.get(cell) or self._table.row(cell)

    def add_report(self, report: Report, segments: Sequence[SegmentRow], resets_counters: str) -> None:
        if report.key_version > self._state.key_version:
            raise InvalidInputError(f"This run has no key version {report.key_version}.")
        if max([*report.broken, *(key.cell for key in report.new_keys)], default=0) >= self._table.count:
            raise InvalidInputError("A report names a cell that does not exist.")
        is_current = report.key_version == self._state.key_version
        self.set_aside(report.broken)
        if is_current:
            for new_key in report.new_keys:
                self._give_key(new_key)
        for find in report.finds:
            self._add_find(find, segments[find.segment], report.key_version)
        self._keep_used_segments(segments)
        if is_current:
            resets = {"when improved": self.improved, "when score rises": self._higher_scores}
            self._count(report, self.added | resets[resets_counters] if resets_counters in resets else set())

    def set_aside(self, cells: Iterable[int]) -> None:
        """Stop handing out cells that break workers. A better way to one brings it back."""
        for cell in set(cells) - {ROOT_CELL}:
            self._put(self.row(cell)._replace(is_set_aside=True))
            if self._table["is_stale"][cell]:
                self._give_key(NewKey(cell, None, []))

    def restore(self, cell: int, blobs: Blobs) -> None:
        """Give a cell a sound snapshot and frame, and hand it out again if it was set aside."""
        self._put(self.row(cell)._replace(is_set_aside=False))
        self.changes.blobs[cell] = blobs

    def _owner(self, key: int) -> int | None:
        return self._owners.get(key, self._table.owners.get(key))

    def _put(self, row: CellRow) -> None:
        exists = row.id in self.changes.cells or row.id < self._table.count
        was_counted = exists and not self.row(row.id).is_shadowed
        self._state.progress.cells += (not row.is_shadowed) - was_counted
        self.changes.cells[row.id] = row

    def _add_find(self, find: Find, segment: SegmentRow, key_version: int) -> None:
        # A find under an older representation becomes a stale cell, and is merged once it has a new key.
        is_stale = key_version != self._state.key_version and find.key >= FIRST_KEY
        cell = None if is_stale else self._owner(find.key)
        found_at = self._state.progress.frames
        if cell is None:
            cell = self._table.count + len(self.added)
            self.added.add(cell)
            if not is_stale:
                self._owners[find.key] = cell
        else:
            old = self.row(cell)
            if rank(find.score, find.length, segment.digest) <= old.rank:
                return
            found_at = old.found_at
            if (find.score, find.length) != (old.score, old.length):
                self.improved.add(cell)
            if find.score > old.score:
                self._higher_scores.add(cell)
        row = CellRow(
            id=cell,
            key=find.key,
            key_version=key_version,
            score=find.score,
            length=find.length,
            segment=segment.id,
            tie_break=segment.digest,
            found_at=found_at,
            revision=self._state.revision,
            is_shadowed=False,
            is_set_aside=False,
            features=np.array(find.features, FEATURE).tobytes(),
        )
        self._put(row)
        self.changes.blobs[cell] = Blobs(find.snapshot, find.frame)
        if find.key == END_KEY:
            self._state.end_cell = cell

    def _give_key(self, new_key: NewKey) -> None:
        row = self.row(new_key.cell)
        if row.key_version == self._state.key_version or row.key < FIRST_KEY:
            return
        was_shadowed = row.is_shadowed
        row = row._replace(
            key_version=self._state.key_version, revision=self._state.revision, is_shadowed=True
        )
        if new_key.key is not None:
            row = row._replace(key=new_key.key, features=np.array(new_key.features, FEATURE).tobytes())
            owner = self._owner(new_key.key)
            if owner is None or row.rank > self.row(owner).rank:
                if owner is not None:
                    self._put(self.row(owner)._replace(is_shadowed=True))
                self._owners[new_key.key] = row.id
                row = row._replace(is_shadowed=False)
        if was_shadowed and row.is_shadowed:
            row = row._replace(is_set_aside=True)
            self.changes.retired.append(row.id)
        self._put(row)

    def _keep_used_segments(self, segments: Sequence[SegmentRow]) -> None:
        """Give lasting ids to the segments that lead to a kept cell, and drop the rest."""
        used = {row.segment for row in self.changes.cells.values()}
        for segment in reversed(segments):
            if segment.id in used and segment.parent is not None:
                used.add(segment.parent)
        ids: dict[int | None, int] = {}
        for segment in segments:
            if segment.id in used:
                ids[segment.id] = self._state.next_segment
                self._state.next_segment += 1
                parent = ids.get(segment.parent, segment.parent)
                self.changes.segments.append(segment._replace(id=ids[segment.id], parent=parent))
        for cell in self.changes.blobs:
            row = self.changes.cells[cell]
            self.changes.cells[cell] = row._replace(segment=ids[row.segment])

    def _ids_of(self, keys: Iterable[int]) -> Ids:
        """The cell of each key, or -1."""
        new, old = self._owners, self._table.owners
        return np.array([new[key] if key in new else old.get(key, -1) for key in keys], np.intp)

    def _count(self, report: Report, reset: set[int]) -> None:
        visits = np.frombuffer(report.visits, VISIT)
        visited = self._ids_of(visits["key"].tolist())
        starts = self._ids_of(outcome.key for outcome in report.outcomes)
        self.starts = starts[starts >= 0]
        self.outcomes = [outcome for outcome, cell in zip(report.outcomes, starts, strict=True) if cell >= 0]
        self.counters = counters.count(
            self._table,
            visited[visited >= 0],
            visits["rollouts"][visited >= 0],
            np.array(sorted(reset), np.intp),
            self.starts,
            self.outcomes,
        )
        counters.log(self._table, self.counters, self.changes)
