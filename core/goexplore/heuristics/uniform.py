"""The baseline that knows nothing."""

import numpy as np

from goexplore.cells import Cells
from goexplore.heuristics.base import Weights
from goexplore.heuristics.local import LocalHeuristic


class Uniform(LocalHeuristic):
    """Every cell is as likely as any other."""

    name = "uniform"

    def weights(self, cells: Cells) -> Weights:
        return np.ones(len(cells))
