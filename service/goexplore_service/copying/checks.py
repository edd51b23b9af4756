"""What a dump must satisfy. Its snapshots and actions will reach simulators, as a report's do."""

import numpy as np
import zstandard
from sqlalchemy import Connection, Table, select

from goexplore.errors import InvalidInputError
from goexplore.jobs import TrainingPoint
from goexplore.models import RunDefinition
from goexplore.pictures import Picture
from goexplore.protocol import Root
from goexplore_service.archive import counters
from goexplore_service.archive.checks import ReportChecker
from goexplore_service.archive.table import FEATURE
from goexplore_service.copying.rows import Row
from goexplore_service.storage import job_tables, tables
from goexplore_service.storage.records import RunState

MAX_COUNTER_BYTES = 2**28


class DumpChecker:
    def __init__(self, definition: RunDefinition, state: RunState, root: Root) -> None:
        definition.traits.check_snapshot(root.snapshot)
        self._blobs = ReportChecker(definition, root)
        self._traits = definition.traits
        self._state = state
        self._feature_bytes = FEATURE.itemsize * len(definition.feature_names + definition.label_names)
        self._cells = 0
        self._last_counted_cell = 0

    def check_row(self, table: Table, row: Row) -> None:
        if "actions" in row:
            self._traits.actions.check(row["actions"])
        if table is tables.segments:
            is_in_order = row["parent"] is None or row["parent"] < row["id"]  # so there is no cycle
            _require(is_in_order and row["id"] < self._state.next_segment, "a segment is out of order")
        elif table is tables.cells:
            _require(row["id"] == self._cells, "a cell is missing")
            _require(len(row["features"]) == self._feature_bytes, "a cell has the wrong number of features")
            self._cells += 1
        elif table is tables.cell_blobs:
            self._check_blobs(row)
        elif table is tables.counter_log:
            self._check_counters(row["counters"])
        elif table is job_tables.points:
            TrainingPoint.model_validate(row["point"])

    def _check_blobs(self, row: Row) -> None:
        try:
            if row["snapshot"] is not None:
                self._traits.check_snapshot(self._blobs.snapshots.unpack(row["snapshot"]))
            if row["frame"] is not None:
                Picture.from_bytes(self._blobs.frames.unpack(row["frame"]))
        except InvalidInputError as error:
            raise InvalidInputError(f"Cell {row['id']} needs `goexplore rebuild` first. {error}") from None

    def _check_counters(self, packed: bytes) -> None:
        try:
            size = zstandard.frame_content_size(packed)
            _require(0 <= size <= MAX_COUNTER_BYTES, "its counters are too large")
            ids = counters.from_log(packed)["id"]
        except zstandard.ZstdError:
            raise InvalidInputError("The dump is damaged: its counters are corrupt.") from None
        self._last_counted_cell = max(self._last_counted_cell, int(ids.astype(np.uint32).max(initial=0)))

    def check_whole(self, connection: Connection, run_id: int) -> None:
        """Once its rows are stored: everything that is named must be there."""
        named = max(self._state.top_cell, self._state.end_cell or 0, self._last_counted_cell)
        _require(named < self._cells, "a cell is missing")
        segment = tables.segments.alias()
        for column, target in [
            (tables.cells.c.id, tables.cell_blobs),
            (tables.cells.c.segment, segment),
            (tables.segments.c.parent, segment),
        ]:
            found = select(target.c.id).where(target.c.run_id == run_id, target.c.id == column).exists()
            dangling = select(column).where(column.table.c.run_id == run_id, column.is_not(None), ~found)
            _require(connection.scalar(dangling.limit(1)) is None, "a cell or its actions are missing")


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise InvalidInputError(f"The dump is damaged: {fault}.")
