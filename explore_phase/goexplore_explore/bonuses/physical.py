"""Experiments as best-arm identification, inspired by Denil et al. 2017, whose agent has no bonus."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import ndtr

from goexplore_explore.bonuses.base import Bonus, Scores
from goexplore_explore.bonuses.memory import Rollout, Slots
from goexplore_explore.bonuses.statistics import Moments


def chance_of_being_wrong(means: Scores, variances: Scores, margin: float) -> Scores:
    """For each row, the chance that another action beats the one with the highest mean by over `margin`."""
    rows, best = np.arange(len(means)), means.argmax(axis=1)
    gaps = means[rows, best, None] - means
    is_safe = ndtr((gaps + margin) / np.sqrt(variances + variances[rows, best, None] + 1e-12))
    is_safe[rows, best] = 1
    chances: Scores = 1 - is_safe.prod(axis=1)
    return chances


class PhysicalProperties(Bonus):
    """Each step is a poke, and the question in each cell is which action changes the observation most."""

    has_fixed_inputs = True
    rescored = 8192

    def build(self) -> None:
        self.effects = Moments()
        self.sums = self.cells.table("sums", self.world.action_size, 3, dtype=np.float64)
        """Pokes, their effects and the squares of those."""

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        for rollout in rollouts:
            effects = self.whiten(torch.as_tensor(rollout.frames[1:])).diff(dim=0).norm(dim=1)
            self.effects.update(effects)
            powers = effects.numpy(force=True)[:, None] ** np.arange(3)
            np.add.at(self.sums, (rollout.slots[:-1], rollout.actions[: len(powers)]), powers)

    def beliefs(self, slots: Slots) -> tuple[Scores, Scores]:
        """Each action's mean effect and that mean's variance, in units of the mean effect anywhere."""
        unit = float(self.effects.mean) or 1.0
        pokes, total, squares = np.moveaxis(self.sums[slots] / unit ** np.arange(3), -1, 0)
        # One imagined poke, of mean 1 and variance 1, keeps an untried action in doubt.
        means = (total + 1) / (pokes + 1)
        return means, np.maximum((squares + 2) / (pokes + 1) - means**2, 0) / (pokes + 1)

    def measure(self, slots: Slots) -> Scores:
        return chance_of_being_wrong(*self.beliefs(slots), self.options.margin)
