"""Heuristics that can weigh one cell without looking at the others."""

from typing import Any

import numpy as np

from goexplore.cells import Cells, Ids
from goexplore.heuristics.base import Choice, Heuristic
from goexplore.heuristics.sampling import WeightTable


class LocalHeuristic(Heuristic):
    """`weights` is asked only about cells that changed, so choosing stays fast at any archive size."""

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self._table = WeightTable()

    def update(self, cells: Cells, changed: Ids) -> None:
        subset = cells.subset(changed)
        self._table.set(changed, self.weights(subset) * subset.selectable)

    def choose(self, cells: Cells, count: int, rng: np.random.Generator) -> Choice:
        return Choice(self._table.sample(count, rng, cells))
