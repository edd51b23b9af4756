"""Cells that belong together, and the effort spent on each group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from goexplore.cells import Cells, Ids

Numbers = NDArray[np.float64]
SLOT_BITS = 18
"""Groups are hashed into a table of fixed size. The rare pair that collides shares its effort."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Groups:
    """Each cell's groups, as slots. They come from whichever of these features the representation has:

    `area`, or `level` and `room`; `spot`, or `column` and `row`; `context`; `progress`; `lives`.
    """

    def __init__(self, cells: Cells) -> None:
        available = cells.feature_names

        def features(*names: str) -> list[NDArray[Any]]:
            return [cells.feature(name) for name in names if name in available]

        self.progress: Numbers = (
            cells.feature("progress").astype(float)
            if "progress" in available
            else np.maximum(cells.score, 0.0)
        )
        """What greed is about. Negative scores tie, since their best is the cell that has done least."""
        self.lives = (features("lives") or [np.zeros(len(cells), np.int32)])[0]
        area, context = features("area", "level", "room"), features("context")
        position = features("spot", "column", "row") or [cells.key]

        count = len(cells)
        self.tier = _slots(count, [self.progress.view(np.int64), self.lives])
        self.area = _slots(count, area)
        self.spot = _slots(count, area + position)
        self.context = _slots(count, context)
        self.zone = _slots(count, area + context)
        self.stage = np.where(cells.score < 0, self.zone, self.tier)
        """Cells that race each other for the best score in the fewest steps."""


def _slots(count: int, columns: list[NDArray[Any]]) -> Ids:
    mixed = np.zeros(count, np.uint64)
    for column in columns:
        mixed = (mixed ^ column.astype(np.uint64)) * _MIXER
        mixed ^= mixed >> np.uint64(32)
    return (mixed * _MIXER >> np.uint64(64 - SLOT_BITS)).astype(np.intp)


class Effort:
    """Rollouts started in each group and rollouts through each spot, following the cells' counters."""

    def __init__(self) -> None:
        self.tier, self.area, self.context, self.zone, self.spot, self.stage = np.zeros((6, 1 << SLOT_BITS))
        self._stage_score = np.full(1 << SLOT_BITS, -np.inf)
        self._stage_length = np.zeros(1 << SLOT_BITS)
        self._chosen = np.zeros(0, np.int64)
        self._visits = np.zeros(0, np.int64)

    def count(self, cells: Cells, groups: Groups) -> None:
        """Add whatever these cells' counters have gained since they were last counted."""
        ids = cells.ids
        if (missing := int(ids.max(initial=-1)) + 1 - len(self._chosen)) > 0:
            room = (0, max(missing, len(self._chosen)))
            self._chosen, self._visits = np.pad(self._chosen, room), np.pad(self._visits, room)
        was_reset = cells.chosen < self._chosen[ids]
        rollouts = cells.chosen - np.where(was_reset, 0, self._chosen[ids])
        for name in ("tier", "area", "context", "zone", "stage"):
            np.add.at(getattr(self, name), getattr(groups, name), rollouts.astype(float))
        np.add.at(self.spot, groups.spot, (cells.visits - self._visits[ids] + rollouts).astype(float))
        self._chosen[ids], self._visits[ids] = cells.chosen, cells.visits
        self._note_leaders(cells, groups.stage)

    def _note_leaders(self, cells: Cells, stages: Ids) -> None:
        """A stage's effort starts again when a clearly better route arrives, so the gain is passed on."""
        score, length = self._stage_score[stages], self._stage_length[stages]
        leaders = np.flatnonzero((cells.score > score) | (cells.score == score) & (cells.length < length - 4))
        leaders = leaders[np.lexsort((-cells.length[leaders], cells.score[leaders]))]
        self._stage_score[stages[leaders]] = cells.score[leaders]
        self._stage_length[stages[leaders]] = cells.length[leaders]
        self.stage[stages[leaders]] = 0
