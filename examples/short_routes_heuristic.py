"""goexplore run montezuma_revenge --plugin examples/short_routes_heuristic.py --heuristic short-routes"""

import numpy as np
from pydantic import Field

import goexplore


class ShortRoutes(goexplore.LocalHeuristic):
    """Rarely seen cells that are quick to reach."""

    name = "short-routes"

    class Options(goexplore.Options):
        patience: float = Field(500, gt=0)
        """The length, in steps, at which a cell's weight is halved."""

    def parts(self, cells):
        return {
            "rarity": 1 / np.sqrt(cells.seen + 1),
            "nearness": 1 / (1 + cells.length / self.options.patience),
        }

    def weights(self, cells):
        parts = self.parts(cells)
        return parts["rarity"] * parts["nearness"]
