"""The archive as heuristics see it: one array per property, one row per cell."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from goexplore.errors import InvalidInputError, unknown_name

Ids = NDArray[np.intp]
T = TypeVar("T", bound=np.generic)

COUNTERS = ("seen", "chosen", "wins", "deaths", "steps")
"""Counters that start again when a cell is improved, if the heuristic says so."""


class _Column(Generic[T]):
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, cells: "Cells", owner: type) -> NDArray[T]:
        return cells.column(self._name)


class Cells:
    """A read-only view of the archive, where a cell's id is its row, or of some of its cells."""

    score = _Column[np.float64]()
    length = _Column[np.int32]()
    key = _Column[np.int64]()
    found_at = _Column[np.int64]()
    """The run's frames when the cell was added."""
    seen = _Column[np.int64]()
    """Rollouts that touched the cell."""
    chosen = _Column[np.int64]()
    """Rollouts that started from it."""
    wins = _Column[np.int64]()
    """Rollouts from it that added or improved a cell."""
    deaths = _Column[np.int64]()
    """Rollouts from it that ended in a death."""
    steps = _Column[np.int64]()
    """Steps explored from it."""
    visits = _Column[np.int64]()
    """Like `seen`, but never reset."""
    pending = _Column[np.int32]()
    """Rollouts from it that are leased and not yet reported."""
    selectable = _Column[np.bool_]()
    """False for the end of an episode and for cells that are set aside, shadowed or waiting for a key."""

    def __init__(self, columns: Mapping[str, NDArray[Any]], count: int, ids: Ids | None = None) -> None:
        self._columns = columns
        self._count = count
        self._ids = ids

    def __len__(self) -> int:
        return self._count if self._ids is None else len(self._ids)

    @property
    def ids(self) -> Ids:
        return np.arange(self._count) if self._ids is None else self._ids

    def subset(self, ids: Ids) -> "Cells":
        """The archive's cells with these ids."""
        return Cells(self._columns, self._count, ids)

    def column(self, name: str) -> NDArray[Any]:
        values = self._columns[name][: self._count] if self._ids is None else self._columns[name][self._ids]
        values.flags.writeable = False
        return values

    @property
    def feature_names(self) -> list[str]:
        return [name.removeprefix("feature.") for name in self._columns if name.startswith("feature.")]

    def feature(self, name: str) -> NDArray[np.int32]:
        """One of the representation's features."""
        if f"feature.{name}" not in self._columns:
            raise InvalidInputError(unknown_name("feature", name, self.feature_names))
        return self.column(f"feature.{name}")

    def bonus(self, name: str) -> NDArray[np.float32]:
        """A learned bonus, NaN for cells that the scorer has not scored yet."""
        if f"bonus.{name}" not in self._columns:
            return np.full(len(self), np.nan, np.float32)
        return self.column(f"bonus.{name}")
