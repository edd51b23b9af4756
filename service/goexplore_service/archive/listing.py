"""Sorted, filtered pages of cells, straight from memory."""

import operator
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goexplore.cells import Ids
from goexplore.errors import InvalidInputError, unknown_name
from goexplore.merge import END_KEY
from goexplore.models import Cell, CellPage, CellQuery, CellState
from goexplore_service.archive.table import ALL_COUNTERS, CellTable

_PLAIN_COLUMNS = ("score", "length", "found_at", "revision", *ALL_COUNTERS)
_COMPARISONS = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CONDITION = re.compile(r"([^<>=!]{1,200})(==?|!=|<=?|>=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


def column_names(table: CellTable) -> list[str]:
    return list(dict.fromkeys(["id", *_PLAIN_COLUMNS, *table.feature_columns]))


def column(table: CellTable, name: str) -> NDArray[Any]:
    """Anything that cells can be sorted or filtered by."""
    columns = {plain: plain for plain in _PLAIN_COLUMNS} | table.feature_columns
    if name == "id":
        return np.arange(table.count)
    if name not in columns:
        raise InvalidInputError(unknown_name("column", name, column_names(table)))
    return table[columns[name]]


def matching(table: CellTable, conditions: list[str]) -> Ids:
    """The cells that meet every condition. Shadowed cells are left out."""
    is_match = ~table["is_shadowed"]
    for condition in conditions:
        parts = _CONDITION.fullmatch(condition.strip()[:300])
        if parts is None:
            raise InvalidInputError(f"{condition[:100]!r} is not a condition such as room=5 or score>=100.")
        is_match &= _COMPARISONS[parts[2]](column(table, parts[1].strip()), float(parts[3]))
    return np.flatnonzero(is_match)


def _page_positions(values: NDArray[Any], first: int, end: int) -> Ids:
    """`argsort(values, stable=True)[first:end]`, without sorting what lies outside the page."""
    low, high = np.sort(values)[[first, end - 1]]
    # Ties at either end may be most of the archive, but they are in order already.
    size = end - first
    lowest = np.flatnonzero(values == low)[first - np.count_nonzero(values < low) :][:size]
    if low == high:
        return lowest
    between = np.flatnonzero((low < values) & (values < high))
    between = between[values[between].argsort(kind="stable")]
    return np.concatenate([lowest, between, np.flatnonzero(values == high)[:size]])[:size]


def list_cells(table: CellTable, query: CellQuery) -> CellPage:
    ids = matching(table, query.where)
    values = column(table, query.sort)[ids]
    end = min(query.offset + query.limit, len(ids))
    if query.offset >= end:
        return CellPage(total=len(ids), cells=[])
    page = ids[_page_positions(-values if query.descending else values, query.offset, end)]
    return CellPage(total=len(ids), cells=[describe_cell(table, cell) for cell in page.tolist()])


def describe_cell(table: CellTable, cell: int) -> Cell:
    flags: dict[str, CellState] = {
        "is_stale": "stale",
        "is_shadowed": "shadowed",
        "is_set_aside": "set aside",
    }
    key = table["key"].item(cell)
    return Cell(
        id=cell,
        key=f"{key:016x}",
        state=next((state for flag, state in flags.items() if table[flag][cell]), "active"),
        is_episode_end=key == END_KEY,
        features={name: table[stored].item(cell) for name, stored in table.feature_columns.items()},
        **{name: table[name].item(cell) for name in _PLAIN_COLUMNS},
    )
