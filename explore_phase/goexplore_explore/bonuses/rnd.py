"""Random network distillation (Burda et al. 2019)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from goexplore_explore.bonuses.base import Bonus, Scores, World
from goexplore_explore.bonuses.memory import Rollout, Slots
from goexplore_explore.bonuses.networks import FEATURES, HIDDEN, RandomFeatures, mlp
from goexplore_explore.bonuses.statistics import Moments

_TRACKED = 128


class Distillation(nn.Module):
    """A predictor of a fixed random network, and the moments of its error on visited frames."""

    def __init__(self, world: World) -> None:
        super().__init__()
        self.target = RandomFeatures(world)
        self.predictor = mlp(world.size, HIDDEN, HIDDEN, FEATURES)
        self.moments = Moments()

    def forward(self, frames: Tensor) -> Tensor:
        errors: Tensor = (self.predictor(frames) - self.target(frames)).square().mean(1)
        return errors

    def track(self, bonus: Bonus) -> None:
        with torch.no_grad():
            self.moments.update(self(bonus.frames(bonus.fresh_rows(_TRACKED))))


class Rnd(Bonus):
    def build(self) -> None:
        self.distillation = Distillation(self.world)

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        self.fit(lambda rows: self.distillation(self.frames(rows)).mean())
        self.distillation.track(self)

    def measure(self, slots: Slots) -> Tensor:
        return self.distillation.forward(self.cell_frames(slots))

    def normalised(self, raw: Scores) -> Scores:
        return raw / float(self.distillation.moments.deviation)
