"""Replays cells from the root and compares them with what is stored."""

from collections import defaultdict
from collections.abc import Callable
from math import isclose

import numpy as np

from goexplore.errors import InvalidInputError
from goexplore.merge import END_KEY, FIRST_KEY, digest
from goexplore.pictures import Picture
from goexplore.returning import Returner
from goexplore_service.archive.trajectories import route_to, segment_digest
from goexplore_service.simulation.stage import Stage
from goexplore_service.storage.records import Blobs, CellRow, SegmentRow

StoredCell = tuple[CellRow, Blobs]


def verify_cells(
    stage: Stage, cells: list[tuple[CellRow, Blobs]], segments: dict[int, SegmentRow], max_length: int
) -> dict[int, str]:
    """The reason why each wrong cell is wrong."""
    return Verifier(stage, cells, segments, max_length).run()


class Verifier:
    """Walks the tree of segments, so that actions which cells share are played once."""

    def __init__(
        self,
        stage: Stage,
        cells: list[StoredCell],
        segments: dict[int, SegmentRow],
        max_length: int,
        on_match: Callable[[CellRow, Returner], None] = lambda row, returner: None,
    ):
        """`on_match` is called while the simulator stands at a cell that has passed."""
        self._on_match = on_match
        self._stage = stage
        self._returner = stage.returner()
        self._simulator = self._returner.simulator
        self._representation = stage.representation(self._simulator)
        self._segments = segments
        self._max_length = max_length
        self._cells = cells
        # Every cell is wrong until the walk has reached it.
        self._failures = {row.id: "its actions are missing or have been altered" for row, _ in cells}
        self._cells_at: dict[int, dict[int, list[StoredCell]]] = defaultdict(lambda: defaultdict(list))
        self._branches_at: dict[int, dict[int, list[SegmentRow]]] = defaultdict(lambda: defaultdict(list))
        for row, blobs in cells:
            self._cells_at[row.segment][row.length].append((row, blobs))
        for segment in segments.values():
            if segment.parent is not None:
                self._branches_at[segment.parent][segment.start].append(segment)

    def run(self) -> dict[int, str]:
        waiting: list[tuple[SegmentRow, bytes | None, float]]
        waiting = [(segment, None, 0.0) for segment in self._segments.values() if segment.parent is None]
        while waiting:
            segment, snapshot, score = waiting.pop()
            if self._is_intact(segment):
                if snapshot is None:
                    self._returner.go_to_root(segment.seed)
                else:
                    self._simulator.restore(snapshot)
                waiting += self._play(segment, score)
        self._replay_longest_unbroken()
        return self._failures

    def _is_intact(self, segment: SegmentRow) -> bool:
        parent = None if segment.parent is None else self._segments[segment.parent]
        is_root = segment.parent is None and segment.seed is None and not segment.actions
        return is_root or segment.digest == segment_digest(
            parent, segment.start, segment.seed, segment.actions
        )

    def _play(self, segment: SegmentRow, score: float) -> list[tuple[SegmentRow, bytes | None, float]]:
        """Check the cells on this segment, and return the branches that leave it."""
        cells, branches = self._cells_at[segment.id], self._branches_at[segment.id]
        actions = self._simulator.traits.actions.decode(segment.actions)
        leaving: list[tuple[SegmentRow, bytes | None, float]] = []
        has_ended = False
        last = min(max([*cells, *branches], default=0), segment.start + len(actions))
        for length in range(segment.start, last + 1):
            if length > segment.start:
                reward, has_ended = self._simulator.step(actions[length - segment.start - 1])
                score += reward
            for row, blobs in cells.get(length, ()):
                self._judge(row, blobs, score, has_ended)
            if has_ended:
                break
            if length in branches:
                snapshot = self._simulator.snapshot()
                leaving += [(branch, snapshot, score) for branch in branches[length]]
        return leaving

    def _replay_longest_unbroken(self) -> None:
        """The walk restores snapshots as workers do, so one trajectory is also played without any."""
        passed = [
            cell for cell in self._cells if cell[0].id not in self._failures and cell[0].key >= FIRST_KEY
        ]
        if passed:
            row, blobs = max(passed, key=lambda cell: cell[0].length)
            route = route_to(
                self._segments, row.segment, row.length, self._simulator.traits.actions.step_bytes
            )
            self._judge(row, blobs, self._returner.replay(route), has_ended=False)

    def _judge(self, row: CellRow, blobs: Blobs, score: float, has_ended: bool) -> None:
        self._failures.pop(row.id, None)
        try:
            if reason := self._difference(row, blobs, score, has_ended):
                self._failures[row.id] = reason
            else:
                self._on_match(row, self._returner)
        except InvalidInputError:
            self._failures[row.id] = "its snapshot or frame is corrupt"

    def _difference(self, row: CellRow, blobs: Blobs, score: float, has_ended: bool) -> str | None:
        simulator, returner = self._simulator, self._returner
        if not isclose(score, row.score, rel_tol=1e-9, abs_tol=1e-9):
            return f"it replays to a score of {score:g}, not {row.score:g}"
        if has_ended != (row.key == END_KEY) and row.length < self._max_length:
            return "its episode ends somewhere else"
        if blobs.snapshot is not None and returner.snapshots.unpack(blobs.snapshot) != simulator.snapshot():
            return "its snapshot differs from the replayed state"
        if blobs.frame is not None:
            stored = Picture.from_bytes(returner.frames.unpack(blobs.frame))
            if not np.array_equal(stored.pixels, simulator.frame().pixels):
                return "its frame differs from the replayed one"
        if row.key >= FIRST_KEY and row.key_version == self._stage.key_version:
            key = self._representation.key()
            if key is None or digest(key) != row.key:
                return "it replays to another key"
        return None
