"""Agent57's split value function (Badia et al. 2020), over the graph of cells."""

from collections.abc import Sequence

import numpy as np

from goexplore_explore.bonuses.base import Scores
from goexplore_explore.bonuses.memory import Rollout
from goexplore_explore.bonuses.ngu import Ngu
from goexplore_explore.experience import Recording

_STEP_SIZE = 0.2


def learn_values(values: Scores, rollout: Rollout, rewards: Scores, gamma: float) -> None:
    """Move each visited cell's value towards its return, once a rollout. NaN means no value yet.

    `rewards` has one number for each action. A rollout that was cut off goes on from its last cell's value.
    """
    has_ended = len(rollout.actions) == len(rollout.slots)
    ahead = 0.0 if has_ended else float(np.nan_to_num(values[rollout.slots[-1]]))
    returns = {}
    for slot, reward in reversed(list(zip(rollout.slots.tolist(), rewards.tolist(), strict=False))):
        returns[slot] = ahead = reward + gamma * ahead
    slots, targets = list(returns), np.array(list(returns.values()))
    old = values[slots]
    values[slots] = np.where(np.isnan(old), targets, old + _STEP_SIZE * (targets - old))


class Agent57(Ngu):
    """The extrinsic reward is a find, and the intrinsic one is NGU's reward for the cell entered."""

    def build(self) -> None:
        super().build()
        self.extrinsic = self.cells.table("extrinsic", blank=np.nan)
        self.intrinsic = self.cells.table("intrinsic", blank=np.nan)
        self._rollouts: Sequence[Rollout] = ()

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        super().learn(rollouts)
        self._rollouts = rollouts

    def observe(self, recordings: Sequence[Recording]) -> None:
        self._rollouts = []
        super().observe(recordings)  # the values wait for this round's rewards to be measured
        for rollout in self._rollouts:
            novelty = np.append(np.nan_to_num(self.raw[rollout.slots[1:]]), 0)[: len(rollout.actions)]
            learn_values(self.extrinsic, rollout, rollout.finds.astype(float), self.options.gamma)
            learn_values(self.intrinsic, rollout, novelty, self.options.gamma)

    def columns(self) -> dict[str, Scores]:
        """Each value in units of its mean, so that beta means the same in every environment."""
        tables = {"": self.intrinsic[: self.cells.count], ".extrinsic": self.extrinsic[: self.cells.count]}
        return {suffix: values / (np.nansum(values) / len(values) or 1) for suffix, values in tables.items()}
