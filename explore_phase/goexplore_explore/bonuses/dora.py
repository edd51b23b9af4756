"""E-values as counts (Choshen, Fox and Loewenstein 2018)."""

from collections.abc import Sequence

import numpy as np

from goexplore_explore.bonuses.base import Bonus, Scores
from goexplore_explore.bonuses.counting import count_bonus
from goexplore_explore.bonuses.memory import Rollout, Slots

_SMALLEST = 1e-300


class Dora(Bonus):
    """SARSA on a task with no reward, starting from E = 1."""

    keeps = "nothing"
    rescored = 8192

    def build(self) -> None:
        self.values = self.cells.table("values", self.world.action_size, blank=1, dtype=np.float64)

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        values, alpha, gamma = self.values, self.options.alpha, self.options.gamma
        for rollout in rollouts:
            pairs = list(zip(rollout.slots.tolist(), rollout.actions.tolist(), strict=False))
            has_ended = len(pairs) == len(rollout.slots)
            for step, pair in enumerate(pairs):
                if step + 1 < len(pairs):
                    ahead = values[pairs[step + 1]]
                else:
                    ahead = 0 if has_ended else values[rollout.slots[-1]].mean()
                values[pair] = (1 - alpha) * values[pair] + alpha * gamma * ahead

    def measure(self, slots: Slots) -> Scores:
        """The generalised count: the logarithm of E to the base 1 - alpha."""
        values = self.values[slots].mean(axis=1).clip(_SMALLEST, 1)
        counts: Scores = np.log(values) / np.log1p(-self.options.alpha)
        return counts

    def normalised(self, raw: Scores) -> Scores:
        return count_bonus(raw)
