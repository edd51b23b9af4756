"""Queries on one run's cells, segments and history."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import (
    BindParameter,
    Connection,
    Executable,
    bindparam,
    func,
    select,
)

from goexplore.models import ProgressPoint
from goexplore.protocol import Root
from goexplore_service.storage.bulk import put_rows
from goexplore_service.storage.lookups import LOOKUPS, record_columns
from goexplore_service.storage.records import Blobs, CellRow, Changes, SegmentRow
from goexplore_service.storage.tables import (
    cell_blobs,
    cells,
    counter_log,
    progress,
    reports,
    roots,
    runs,
    segments,
)

MAX_PROGRESS_POINTS = 2000
_ROWS_AT_ONCE = 10_000

# Built once: building a statement costs more than running it.
_RUN: BindParameter[int] = bindparam("run")
_SELECT_REPORT = select(reports.c.lease).where(
    reports.c.run_id == _RUN, reports.c.lease == bindparam("lease")
)
_UPDATE_RUN = runs.update().where(runs.c.id == _RUN)
_INSERT = {table: table.insert() for table in (counter_log, progress, reports)}


class ArchiveStore:
    """One run's rows, through one connection."""

    def __init__(self, connection: Connection, run_id: int) -> None:
        self._connection = connection
        self._run_id = run_id
        self._lookups = LOOKUPS[connection.dialect.name]

    def root(self) -> Root:
        query = select(roots.c.snapshot, roots.c.frame).filter_by(run_id=self._run_id)
        return Root(*self._connection.execute(query).one())

    def all_cells(self) -> Iterator[Sequence[Sequence[Any]]]:
        """Batches of rows shaped like `CellRow`, in order of id."""
        query = select(*record_columns(cells)).filter_by(run_id=self._run_id).order_by(cells.c.id)
        return self._connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)).partitions()

    def counter_log(self) -> Iterator[bytes]:
        query = select(counter_log.c.counters).filter_by(run_id=self._run_id).order_by(counter_log.c.revision)
        return iter(self._connection.scalars(query))

    def cells(self, ids: Collection[int]) -> dict[int, tuple[CellRow, Blobs]]:
        rows = self._by_ids(self._lookups.cells, ids)
        return {row[0]: (CellRow(*row[:-2]), Blobs(*row[-2:])) for row in rows}

    def segments(self, ids: Collection[int]) -> dict[int, SegmentRow]:
        return {row[0]: SegmentRow(*row) for row in self._by_ids(self._lookups.segments, ids)}

    def ancestry(self, ids: Collection[int]) -> dict[int, SegmentRow]:
        """These segments and all that lead to them."""
        return {row[0]: SegmentRow(*row) for row in self._by_ids(self._lookups.ancestry, ids)}

    def _by_ids(self, query: Executable, ids: Collection[int]) -> Iterator[Sequence[Any]]:
        ordered = sorted(ids)
        for first in range(0, len(ordered), _ROWS_AT_ONCE):
            parameters = {"run": self._run_id, "ids": ordered[first : first + _ROWS_AT_ONCE]}
            yield from self._connection.execute(query, parameters).all()

    def progress(self) -> list[ProgressPoint]:
        """The history, thinned to about `MAX_PROGRESS_POINTS`."""
        in_run = progress.c.run_id == self._run_id
        stride = (
            self._connection.execute(select(func.count()).where(in_run)).scalar_one() // MAX_PROGRESS_POINTS
        )
        position = func.row_number().over(order_by=progress.c.revision).label("position")
        points = select(progress, position).where(in_run).subquery()
        query = select(points).where((points.c.position - 1) % (stride + 1) == 0).order_by(points.c.revision)
        return [ProgressPoint.model_validate(dict(row)) for row in self._connection.execute(query).mappings()]

    def has_report(self, lease: str) -> bool:
        return self._connection.scalar(_SELECT_REPORT, {"run": self._run_id, "lease": lease}) is not None

    def save(self, changes: Changes, lease: str | None = None) -> None:
        connection, run, state = self._connection, self._run_id, changes.state
        if lease is not None:
            connection.execute(_INSERT[reports], {"run_id": run, "lease": lease})
        connection.execute(_UPDATE_RUN, {"run": run, "state": state.model_dump(mode="json")})
        put_rows(connection, segments, [(run, *segment) for segment in changes.segments])
        put_rows(connection, cells, [(run, *cell) for cell in changes.cells.values()])
        blobs = changes.blobs | dict.fromkeys(changes.retired, Blobs(None, None))
        put_rows(connection, cell_blobs, [(run, cell, *pair) for cell, pair in blobs.items()])

        at_revision = {"run_id": run, "revision": state.revision}
        if changes.counters:
            connection.execute(_INSERT[counter_log], at_revision | {"counters": changes.counters})
        if changes.counters_obsolete_before is not None:
            is_obsolete = counter_log.c.revision < changes.counters_obsolete_before
            connection.execute(counter_log.delete().filter_by(run_id=run).where(is_obsolete))
        if changes.is_progress_point:
            connection.execute(_INSERT[progress], at_revision | state.progress.model_dump())
