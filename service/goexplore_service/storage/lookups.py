"""Statements that fetch one run's rows by id. They take the parameters `run` and `ids`."""

from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Executable,
    FromClause,
    Select,
    Table,
    bindparam,
    func,
    literal_column,
    select,
    true,
)

from goexplore_service.storage.records import Blobs, CellRow, SegmentRow
from goexplore_service.storage.tables import cell_blobs, cells, segments

_FIELDS = {cells: CellRow._fields, cell_blobs: Blobs._fields, segments: SegmentRow._fields}


class Lookups(NamedTuple):
    cells: Executable
    """Each cell's row, followed by its blobs."""
    segments: Executable
    ancestry: Executable
    """The segments and all that lead to them."""


def record_columns(table: Table) -> list[ColumnElement[Any]]:
    return [table.c[name] for name in _FIELDS[table]]


def _rows(table: Table) -> Select[Any]:
    return select(*record_columns(table)).where(table.c.run_id == bindparam("run"))


def _for_sqlite() -> Lookups:
    ids: ColumnElement[Any] = bindparam("ids", expanding=True)
    with_blobs = _rows(cells).add_columns(*record_columns(cell_blobs))
    with_blobs = with_blobs.where(cell_blobs.c.run_id == cells.c.run_id, cell_blobs.c.id == cells.c.id)
    wanted = _rows(segments).where(segments.c.id.in_(ids))
    ancestors = wanted.cte("ancestors", recursive=True)
    parents = _rows(segments).where(segments.c.id == ancestors.c.parent)
    return Lookups(with_blobs.where(cells.c.id.in_(ids)), wanted, select(ancestors.union(parents)))


def _for_postgresql() -> Lookups:
    """Left to choose, it takes a run that its statistics have not met for tiny, and scans all of it."""

    def one_by_one(source: FromClause, id_column: str, *tables: Table) -> Select[Any]:
        query = select().select_from(source)
        for table in tables:
            row = _rows(table).where(table.c.id == source.c[id_column]).limit(literal_column("1")).lateral()
            query = query.join(row, true()).add_columns(*row.c)
        return query

    ids = func.unnest(bindparam("ids", type_=ARRAY(BigInteger))).table_valued("id").render_derived()
    wanted = one_by_one(ids, "id", segments)
    ancestors = wanted.cte("ancestors", recursive=True)
    ancestry = select(ancestors.union(one_by_one(ancestors, "parent", segments)))
    return Lookups(one_by_one(ids, "id", cells, cell_blobs), wanted, ancestry)


LOOKUPS = {"sqlite": _for_sqlite(), "postgresql": _for_postgresql()}
