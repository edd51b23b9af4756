"""The latest steps, in order, for training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goexplore_explore.bonuses.memory import Rollout

CAPACITY = 20_000
Rows = NDArray[np.intp]


class Replay:
    """A ring of rollouts laid end to end. Rows count up for ever; row r is stored at r % CAPACITY."""

    def __init__(self, frame: NDArray[Any], action: NDArray[Any], rng: np.random.Generator) -> None:
        self.end = 0
        self.fresh_from = 0
        """The first row of the latest round."""
        self._rng = rng
        self._frames = np.zeros((CAPACITY, frame.size), frame.dtype)
        self._actions = np.zeros((CAPACITY, *action.shape), action.dtype)
        self._steps_left = np.zeros(CAPACITY, int)

    def add(self, rollouts: Sequence[Rollout]) -> None:
        self.fresh_from = self.end
        for rollout in rollouts:
            rows = (self.end + np.arange(len(rollout.frames))) % CAPACITY
            self._frames[rows] = rollout.frames
            self._actions[rows[1 : 1 + len(rollout.actions)]] = rollout.actions
            self._steps_left[rows] = np.arange(len(rows))[::-1]
            self._steps_left[rows[0]] = -1  # only there as the frame before the start
            self.end += len(rows)

    def rows(self, since: int = 0, steps_left: int = 0) -> Rows:
        """The states from row `since` on whose rollout goes on for at least `steps_left` steps."""
        rows = np.arange(max(since, self.end - CAPACITY + 1), self.end)
        return rows[self.steps_left(rows) >= steps_left]

    def thinned(self, rows: Rows, count: int) -> Rows:
        """At most `count` of `rows`, in order."""
        return np.sort(self._rng.choice(rows, min(count, len(rows)), replace=False))

    def batches(self, count: int, size: int, steps_left: int = 0) -> Rows:
        """Half from the latest round, so that news counts soon, and half from all, against forgetting."""
        fresh, every = self.rows(self.fresh_from, steps_left), self.rows(0, steps_left)
        if not len(fresh):
            return np.zeros((0, size), np.intp)
        return np.hstack([self._rng.choice(rows, (count, size // 2)) for rows in (fresh, every)])

    def steps_left(self, rows: Rows) -> NDArray[np.int_]:
        return self._steps_left[rows % CAPACITY]

    def frames(self, rows: Rows) -> NDArray[Any]:
        return self._frames[rows % CAPACITY]

    def actions(self, rows: Rows) -> NDArray[Any]:
        return self._actions[rows % CAPACITY]
