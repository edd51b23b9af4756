"""Disagreement in an ensemble of forward models (Pathak et al. 2019)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from goexplore_explore.bonuses.base import Bonus
from goexplore_explore.bonuses.memory import Rollout, Slots
from goexplore_explore.bonuses.networks import RandomFeatures, dynamics_inputs, mlp
from goexplore_explore.bonuses.replay import Rows

_HIDDEN = 32
_DATA_SHARE = 0.7
_AVERAGING = 0.2


class Disagreement(Bonus):
    """Members learn the same mean of any noise, so they come to agree even where they stay wrong."""

    rescored = 512

    def build(self) -> None:
        self.encoder = RandomFeatures(self.world)
        self.members = self._ensemble()
        # Noise keeps jolting each member's weights its own way. Their recent averages are free of that.
        self.averages = self._ensemble().requires_grad_(False)
        self.averages.load_state_dict(self.members.state_dict())

    def _ensemble(self) -> nn.ModuleList:
        # Members predict the next features, not their change, so that ignoring noise is the easy answer.
        sizes = 2 * self.encoder.size + self.world.action_size, _HIDDEN, self.encoder.size
        return nn.ModuleList(mlp(*sizes) for _ in range(self.options.members))

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        self.fit(self._loss, steps_left=1)
        for average, weight in zip(self.averages.parameters(), self.members.parameters(), strict=True):
            average.lerp_(weight.detach(), _AVERAGING)

    def _loss(self, rows: Rows) -> Tensor:
        frames, actions = self.transitions(rows)
        features = self.encoder(frames)
        errors = (_predictions(self.members, features, actions) - features[:, 2]).square().mean(2)
        loss: Tensor = (errors * (torch.rand_like(errors) < _DATA_SHARE)).mean()
        return loss

    def measure(self, slots: Slots) -> Tensor:
        """The mean over all actions. It needs no next frame, so it suits cells that were never left."""
        features = self.encoder(self.cell_states(slots))
        variances = []
        for action in self.world.probe_actions():
            predictions = _predictions(self.averages, features, action.expand(len(slots), -1))
            variances.append((predictions - predictions.mean(0)).square().mean((0, 2)))
        return torch.stack(variances).mean(0)


def _predictions(ensemble: nn.ModuleList, features: Tensor, actions: Tensor) -> Tensor:
    inputs = dynamics_inputs(features, actions)
    return torch.stack([member(inputs) for member in ensemble])
