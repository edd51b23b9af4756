"""Cell selection as published in Nature."""

from typing import Any

import numpy as np

from goexplore.cells import Cells, Ids
from goexplore.heuristics.base import Weights
from goexplore.heuristics.local import LocalHeuristic

_PLACE = ("level", "room", "row", "column")


class GoExplore(LocalHeuristic):
    """1/sqrt(seen + 1). Montezuma's domain cells also favour frontiers, keys and the newest level."""

    name = "go-explore"
    paper = "Ecoffet et al. 2021, First return, then explore"

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self._terms: dict[str, Weights] = {}

    def parts(self, cells: Cells) -> dict[str, Weights]:
        ids = cells.ids
        return {"rarity": 1 / np.sqrt(cells.seen + 1)} | {
            name: term[ids] for name, term in self._terms.items()
        }

    def weights(self, cells: Cells) -> Weights:
        parts = self.parts(cells)
        if not self._terms:
            return parts["rarity"]
        return parts["level"] * (parts["rarity"] + parts["frontier"] + parts["most keys"])

    def update(self, cells: Cells, changed: Ids) -> None:
        has_grown = len(cells) != len(self._terms.get("level", ()))
        if has_grown and _is_montezuma(cells):
            self._terms = _montezuma_terms(cells)
            changed = cells.ids
        super().update(cells, changed)


def _is_montezuma(cells: Cells) -> bool:
    return {*_PLACE, "keys"} <= set(cells.feature_names)


def _montezuma_terms(cells: Cells) -> dict[str, Weights]:
    level, keys = cells.feature("level"), cells.feature("keys")
    place = np.zeros(len(cells), np.int64)
    for name in _PLACE:
        place = place << 10 | cells.feature(name)
    # Neighbours differ by one column and hold the same keys.
    spot = keys.astype(np.int64) << 50 | place
    known = spot[cells.selectable]
    neighbours = np.isin(spot - 1, known).astype(int) + np.isin(spot + 1, known)

    places, place_index = np.unique(place, return_inverse=True)
    most_keys = np.zeros(len(places), keys.dtype)
    np.maximum.at(most_keys, place_index, keys * cells.selectable)
    return {
        "level": 0.1 ** (level.max() - level),
        "frontier": (2 - neighbours) / 10,
        "most keys": (keys >= most_keys[place_index]).astype(float),
    }
