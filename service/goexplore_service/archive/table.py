"""A run's cells in memory, as one array per column."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goexplore.cells import COUNTERS, Cells, Ids
from goexplore.merge import END_KEY, FIRST_KEY
from goexplore.models import RunDefinition
from goexplore_service.storage.records import CellRow

_STORED = {
    "key": np.int64,
    "key_version": np.int32,
    "score": np.float64,
    "length": np.int32,
    "segment": np.int64,
    "tie_break": np.int64,
    "found_at": np.int64,
    "revision": np.int64,
    "is_shadowed": np.bool_,
    "is_set_aside": np.bool_,
}
ALL_COUNTERS = (*COUNTERS, "visits")
_DERIVED = {"pending": np.int32, "is_stale": np.bool_, "selectable": np.bool_}
FEATURE = np.dtype("<i4")


class CellTable:
    def __init__(self, definition: RunDefinition, key_version: int) -> None:
        self.count = 0
        self.stale_count = 0
        self.key_version = key_version
        self.owners: dict[int, int] = {}
        """The id of the cell that holds each key of the current version."""
        self.feature_columns = {name: f"feature.{name}" for name in definition.feature_names} | {
            name: f"label.{name}" for name in definition.label_names
        }
        dtypes: dict[str, Any] = _STORED | _DERIVED | dict.fromkeys(ALL_COUNTERS, np.int64)
        dtypes |= dict.fromkeys(self.feature_columns.values(), FEATURE)
        self._columns = {name: np.zeros(0, dtype) for name, dtype in dtypes.items()}

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self.count]

    def view(self) -> Cells:
        return Cells(self._columns, self.count)

    def frozen(self) -> "CellTable":
        """A table that stops growing here, so that a long query needs no lock. Values may still change."""
        return copy(self)

    def row(self, cell: int) -> CellRow:
        stored = [self._columns[name].item(cell) for name in _STORED]
        features = np.array(
            [self._columns[name].item(cell) for name in self.feature_columns.values()], FEATURE
        )
        return CellRow._make((cell, *stored, features.tobytes()))

    def put(self, rows: Sequence[Sequence[Any]]) -> Ids:
        """Add or replace cells, given as rows shaped like `CellRow`."""
        if not rows:
            return np.zeros(0, np.intp)
        id_values, *stored, packed_features = zip(*rows, strict=True)
        ids = np.array(id_values, np.intp)
        self._grow(int(ids.max()) + 1)
        for name, values in zip(_STORED, stored, strict=True):
            self._columns[name][ids] = values
        features = np.frombuffer(b"".join(packed_features), FEATURE).reshape(
            len(ids), len(self.feature_columns)
        )
        for position, name in enumerate(self.feature_columns.values()):
            self._columns[name][ids] = features[:, position]
        self._derive(ids)
        return ids

    def switch_keys(self, key_version: int) -> None:
        """Make every cell stale, but the root and the end of an episode."""
        self.key_version = key_version
        self.owners = {}
        self._derive(np.arange(self.count))

    def set_bonus(self, name: str, ids: Ids, values: NDArray[np.float32]) -> None:
        if f"bonus.{name}" not in self._columns:
            self._columns[f"bonus.{name}"] = np.full(len(self._columns["key"]), np.nan, np.float32)
        self._columns[f"bonus.{name}"][ids] = values

    def _derive(self, ids: Ids) -> None:
        keys = self["key"][ids]
        is_retired = self["is_shadowed"][ids] & self["is_set_aside"][ids]
        is_stale = (self["key_version"][ids] != self.key_version) & (keys >= FIRST_KEY) & ~is_retired
        is_owner = ~is_stale & ~self["is_shadowed"][ids]
        self.stale_count += int(is_stale.sum() - self["is_stale"][ids].sum())
        self["is_stale"][ids] = is_stale
        self["selectable"][ids] = is_owner & (keys != END_KEY) & ~self["is_set_aside"][ids]
        self.owners.update(zip(keys[is_owner].tolist(), ids[is_owner].tolist(), strict=True))

    def _grow(self, count: int) -> None:
        capacity = len(self._columns["key"])
        if count > capacity:
            extra = max(count, capacity * 3 // 2, 1024) - capacity
            for name, values in self._columns.items():
                blank = np.nan if name.startswith("bonus.") else 0
                self._columns[name] = np.pad(values, (0, extra), constant_values=blank)
        self.count = max(self.count, count)
