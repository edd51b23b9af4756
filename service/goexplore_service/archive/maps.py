"""Cells gathered into the spots of a heat map, so that its size does not grow with the archive."""

from math import floor, log10
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from goexplore.cells import Ids
from goexplore.errors import InvalidInputError
from goexplore.merge import END_KEY
from goexplore.models import Model
from goexplore.options import Options
from goexplore_service.archive.listing import column, matching
from goexplore_service.archive.table import CellTable

MAX_BINS = 120
MAX_CHOICES = 256
_POSITIONS = {"room", "x", "y", "row", "column"}

Colour = Literal["visits", "score", "weight", "found_at", "chosen", "cells"]


class MapQuery(Options):
    x: str = "length"
    """Anything that cells can be sorted by, like `y`."""
    y: str = "score"
    rooms: bool = False
    """Place cells on the screen of their room, instead of by `x` and `y`."""
    colour: Colour = "visits"
    """A spot gets the highest score, the earliest `found_at`, and otherwise the sum over its cells."""
    where: list[str] = Field(default_factory=list, max_length=20)


class Axis(Model):
    """Bin `n` holds the values from `start + n * step`, up to the next bin."""

    name: str
    start: float
    step: float
    bins: int

    def bins_of(self, values: NDArray[Any]) -> Ids:
        bins: Ids = ((values - self.start) / self.step).astype(np.intp)
        return bins.clip(0, self.bins - 1)


class Spots(Model):
    """One entry in each list for every spot that has cells."""

    room: list[int]
    x: list[int]
    y: list[int]
    value: list[float]
    cells: list[int]
    best_cell: list[int]
    found_at: list[int]
    """The run's frames when the spot got its first cell."""


class CellMap(Model):
    x: Axis
    y: Axis
    spots: Spots
    choices: dict[str, list[int]]
    """The values, in the whole archive, of the features that make good filters."""


_SCREEN = Axis(name="x", start=0, step=8, bins=20), Axis(name="y", start=0, step=16, bins=14)


class _Gathering(NamedTuple):
    spot: Ids
    """Of each cell."""
    size: int

    def total(self, values: NDArray[Any] | None = None) -> NDArray[Any]:
        return np.bincount(self.spot, values, self.size)

    def extreme(self, choose: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        extremes = np.zeros(self.size, values.dtype)
        extremes[self.spot] = values
        choose.at(extremes, self.spot, values)
        return extremes


def _axis(name: str, values: NDArray[Any]) -> Axis:
    """Spans the whole archive, so that a filter does not move the picture."""
    low, high = values.min().item(), values.max().item()
    is_whole = values.dtype.kind == "i" or bool((values == values.round()).all())
    least_step = max((high - low) / (MAX_BINS - 2), 1 if is_whole else 1e-9)
    unit = 10.0 ** floor(log10(least_step))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least_step)
    start = floor(low / step) * step
    return Axis(name=name, start=start, step=step, bins=int((high - start) / step) + 1)


def _choices(table: CellTable) -> dict[str, list[int]]:
    choices = {}
    for name in table.feature_columns:
        values = column(table, name)
        if name not in _POSITIONS and int(values.max()) - (low := int(values.min())) < MAX_CHOICES:
            choices[name] = (np.flatnonzero(np.bincount(values - low)) + low).tolist()
    return choices


def _best_cells(table: CellTable, ids: Ids, spots: _Gathering) -> Ids:
    """The cell of each spot with the highest score, and the shortest of those."""
    for name, choose in (("score", np.maximum), ("length", np.minimum)):
        values = table[name][ids]
        kept = np.flatnonzero(values == spots.extreme(choose, values)[spots.spot])
        ids, spots = ids[kept], _Gathering(spots.spot[kept], spots.size)
    return spots.extreme(np.minimum, ids)


def map_cells(table: CellTable, query: MapQuery, weights: NDArray[Any] | None = None) -> CellMap:
    """`weights` holds each cell's chance of being chosen, if that is the colour."""
    ids = matching(table, query.where)
    if query.rooms:
        ids = ids[table["key"][ids] != END_KEY]  # it stands for every ending, wherever that was
        x, y = _SCREEN
        rooms = column(table, "room")[ids]
        if len(ids) and not 0 <= rooms.min() <= rooms.max() < MAX_CHOICES:
            raise InvalidInputError(f"A map of rooms needs them numbered from 0 to {MAX_CHOICES - 1}.")
    else:
        x, y = _axis(query.x, column(table, query.x)), _axis(query.y, column(table, query.y))
        rooms = np.zeros(len(ids), np.intp)

    shape = (rooms.max(initial=0) + 1, y.bins, x.bins)
    spot = (rooms * y.bins + y.bins_of(column(table, y.name)[ids])) * x.bins + x.bins_of(
        column(table, x.name)[ids]
    )
    spots = _Gathering(spot, int(np.prod(shape)))
    counts, best = spots.total(), _best_cells(table, ids, spots)
    found_at = spots.extreme(np.minimum, table["found_at"][ids])
    values = {"cells": counts, "found_at": found_at, "score": table["score"][best]}.get(query.colour)
    if values is None:
        values = spots.total((table[query.colour] if weights is None else weights)[ids])

    used = np.flatnonzero(counts)
    room, row, bin_in_row = np.unravel_index(used, shape)
    columns = {"room": room, "x": bin_in_row, "y": row, "value": values[used], "cells": counts[used]}
    columns |= {"best_cell": best[used], "found_at": found_at[used]}
    listed = Spots(**{name: numbers.tolist() for name, numbers in columns.items()})
    return CellMap(x=x, y=y, spots=listed, choices=_choices(table))
