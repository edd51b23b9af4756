"""Cells grouped by their record of wins and pulls, which is all that a bandit knows of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from goexplore.cells import Cells, Ids
from goexplore.heuristics.sampling import grown

Counts = NDArray[np.int64]
_UNSELECTABLE = 0


class Groups(NamedTuple):
    """The groups that have members."""

    numbers: Ids
    wins: Counts
    pulls: Counts
    sizes: Counts


class Records:
    """A million cells share a few thousand records, so a rule is worked out once for each record."""

    def __init__(self) -> None:
        self._numbers = {-1: _UNSELECTABLE}
        self._codes = np.zeros(1, np.int64)
        self._sizes = np.zeros(1, np.int64)
        self._group_of = np.zeros(0, np.intp)

    def update(self, cells: Cells, changed: Ids) -> None:
        changed = np.unique(changed)
        subset = cells.subset(changed)
        # A rollout under way counts as a loss, or every worker would be sent to the same cell.
        pulls = np.maximum(subset.chosen + subset.pending, subset.wins)
        codes, inverse = np.unique(
            np.where(subset.selectable, subset.wins << 32 | pulls, -1), return_inverse=True
        )
        numbers = np.array(
            [self._numbers.setdefault(code, len(self._numbers)) for code in codes.tolist()], int
        )
        self._codes = grown(self._codes, len(self._numbers))
        self._sizes = grown(self._sizes, len(self._numbers))
        self._group_of = grown(self._group_of, len(cells))
        self._codes[numbers] = codes
        np.subtract.at(self._sizes, self._group_of[changed], 1)
        self._group_of[changed] = numbers[inverse]
        np.add.at(self._sizes, numbers[inverse], 1)
        self._sizes[_UNSELECTABLE] = 0

    def groups(self) -> Groups:
        numbers = np.flatnonzero(self._sizes)
        codes = self._codes[numbers]
        return Groups(numbers, codes >> 32, codes & 0xFFFFFFFF, self._sizes[numbers])

    def spread(self, values: NDArray[np.float64], cells: Cells) -> NDArray[np.float64]:
        """From one value for each of `groups()` to one for each cell; 0 if it is not selectable."""
        by_number = np.zeros(len(self._sizes))
        by_number[self.groups().numbers] = values
        return by_number[self._group_of[cells.ids]]

    def members(self, numbers: Ids, rng: np.random.Generator) -> Ids:
        """A random cell of each listed group. None comes twice until its whole group has come."""
        is_wanted = np.zeros(len(self._sizes), bool)
        is_wanted[numbers] = True
        candidates = np.flatnonzero(is_wanted[self._group_of])
        groups = self._group_of[candidates].astype(np.int32)
        ids = np.zeros(len(numbers), np.intp)
        for number, count in zip(*np.unique(numbers, return_counts=True), strict=True):
            members = candidates[groups == np.int32(number)]
            picks = rng.choice(members, min(count, len(members)), replace=False)
            ids[numbers == number] = np.resize(picks, count)
        return ids
