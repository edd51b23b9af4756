"""Never Give Up (Badia et al. 2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from goexplore_explore.bonuses.base import Bonus
from goexplore_explore.bonuses.epochs import Epoch
from goexplore_explore.bonuses.memory import Rollout, Slots
from goexplore_explore.bonuses.networks import InverseFeatures
from goexplore_explore.bonuses.replay import Rows
from goexplore_explore.bonuses.rnd import Distillation
from goexplore_explore.bonuses.statistics import Moments

_MEMORY = 1024
_KERNEL_EPSILON = 1e-3
_CLUSTER_DISTANCE = 0.008
_PSEUDO_COUNT = 0.001
_MAX_MODULATION = 5


def episodic_reward(distances: Tensor, mean_distance: Tensor | float) -> Tensor:
    """1 / (sqrt(sum of kernels) + c), from each state's squared distances to its nearest memories."""
    scaled = (distances / mean_distance - _CLUSTER_DISTANCE).clamp(min=0)
    kernels = _KERNEL_EPSILON / (scaled + _KERNEL_EPSILON)
    return (kernels.sum(1).sqrt() + _PSEUDO_COUNT).reciprocal()


def modulation(errors: Tensor, moments: Moments) -> Tensor:
    """The lifelong factor: 1 + (error - mean) / deviation, kept between 1 and 5."""
    return (1 + (errors - moments.mean) / moments.deviation).clamp(1, _MAX_MODULATION)


class Ngu(Bonus):
    def build(self) -> None:
        self.encoder = InverseFeatures(self.world)
        self.distillation = Distillation(self.world)
        self.distances = Moments()
        self.epoch = Epoch(self.replay, self.options.epoch)

    def _loss(self, rows: Rows) -> Tensor:
        transitions = self.transitions(rows)
        inverse_loss = self.encoder.loss(transitions, self.encoder(transitions.frames))
        return inverse_loss + self.distillation.forward(transitions.frames[:, 1]).mean()

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        self.fit(self._loss, steps_left=1)
        self.distillation.track(self)
        with torch.no_grad():
            self._memory = self.encoder(self.frames(self.epoch.advance(_MEMORY)))
            self.distances.update(self._nearest(self.frames(self.fresh_rows(128))).flatten())

    def _nearest(self, frames: Tensor) -> Tensor:
        distances = torch.cdist(self.encoder(frames), self._memory)
        return distances.topk(min(self.options.neighbours, len(self._memory)), largest=False).values.square()

    def measure(self, slots: Slots) -> Tensor:
        frames = self.cell_frames(slots)
        reward = episodic_reward(self._nearest(frames), self.distances.mean.clamp(min=1e-6))
        return reward * modulation(self.distillation(frames), self.distillation.moments)
