"""Weighted draws whose cost hardly grows with the archive."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from goexplore.cells import Cells, Ids
from goexplore.errors import InvalidInputError

BLOCK = 128


class WeightTable:
    """Weights in blocks with a sum for each, so that a change or a draw reads one block."""

    def __init__(self) -> None:
        self._blocks = np.zeros((0, BLOCK))
        self._sums = np.zeros(0)

    @property
    def total(self) -> float:
        return float(self._sums.sum())

    def set_all(self, weights: NDArray[Any]) -> None:
        _check(weights)
        self._blocks = np.zeros((-(-len(weights) // BLOCK), BLOCK))
        self._blocks.ravel()[: len(weights)] = weights
        self._sums = self._blocks.sum(axis=1)

    def set(self, ids: Ids, weights: NDArray[Any]) -> None:
        _check(weights)
        touched = np.unique(ids // BLOCK)
        if len(touched) and touched[-1] >= len(self._sums):
            extra = int(touched[-1] * 1.25) + 1 - len(self._sums)
            self._blocks = np.pad(self._blocks, ((0, extra), (0, 0)))
            self._sums = np.pad(self._sums, (0, extra))
        self._blocks.ravel()[ids] = weights
        self._sums[touched] = self._blocks[touched].sum(axis=1)

    def sample(self, count: int, rng: np.random.Generator, cells: Cells) -> Ids:
        """Ids in proportion to their weights, or any selectable `cells` if all weights are zero."""
        if self.total == 0:
            return rng.choice(np.flatnonzero(cells.selectable), count)
        return self.draw(count, rng)

    def draw(self, count: int, rng: np.random.Generator) -> Ids:
        """Ids in proportion to their weights, of which one at least must be above zero."""
        ends = self._sums.cumsum()
        # Points lie in (0, total], so they never land on a weight of zero.
        blocks = ends.searchsorted((1 - rng.random(count)) * ends[-1])
        within = self._blocks[blocks].cumsum(axis=1)
        points = (1 - rng.random((count, 1))) * within[:, -1:]
        ids: Ids = blocks * BLOCK + (within < points).sum(axis=1)
        return ids


def _check(weights: NDArray[Any]) -> None:
    if not (weights.min(initial=0) >= 0 and weights.max(initial=0) < np.inf):
        raise InvalidInputError("The heuristic gave a weight that is negative, infinite or NaN.")


def normalised(weights: NDArray[Any], cells: Cells) -> NDArray[np.float64]:
    """The chances with which a `WeightTable` draws the selectable cells."""
    _check(weights)
    chances: NDArray[np.float64] = np.asarray(weights, float) * cells.selectable
    if not chances.any():
        chances = cells.selectable.astype(float)
    return chances / (float(chances.sum()) or 1)


def grown(values: NDArray[Any], count: int) -> NDArray[Any]:
    """`values`, padded with zeros and room to spare if it is shorter than `count`."""
    return values if len(values) >= count else np.pad(values, (0, int(count * 1.25) - len(values)))
