"""Surprise: a forward model's error on the transitions that leave a cell."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from goexplore_explore.bonuses.base import Bonus, Scores, Transitions
from goexplore_explore.bonuses.memory import Rollout, Slots
from goexplore_explore.bonuses.networks import (
    Autoencoder,
    Encoder,
    ForwardModel,
    InverseFeatures,
    RandomFeatures,
    Vae,
)
from goexplore_explore.bonuses.replay import Rows

_ENCODERS = {"pixels": Encoder, "random": RandomFeatures, "vae": Vae, "inverse": InverseFeatures}


class ForwardDynamics(Bonus):
    """Schmidhuber 1991, in the four feature spaces of Burda et al. 2019."""

    keeps = "transitions"
    rescored = 256
    forward_weight = 0.5

    def build(self) -> None:
        self.encoder = self.make_encoder()
        self.model = ForwardModel(self.encoder.size, self.world.action_size)

    def make_encoder(self) -> Encoder:
        return _ENCODERS[self.options.features](self.world)

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        self.fit(self._loss, steps_left=1)

    def _loss(self, rows: Rows) -> Tensor:
        transitions = self.transitions(rows)
        features = self.encoder(transitions.frames)
        forward_loss = self.model.errors(features, transitions.actions).mean()
        return torch.lerp(self.encoder.loss(transitions, features), forward_loss, self.forward_weight)

    def errors(self, transitions: Transitions) -> Tensor:
        return self.model.errors(self.encoder(transitions.frames), transitions.actions)

    def measure(self, slots: Slots) -> Tensor:
        return self.mean_over_samples(slots, self.errors)


class Icm(ForwardDynamics):
    """Pathak et al. 2017: (eta / 2) |predicted - actual|^2 in inverse-dynamics features."""

    def make_encoder(self) -> Encoder:
        self.forward_weight = self.options.forward_weight
        return InverseFeatures(self.world)

    def normalised(self, raw: Scores) -> Scores:
        return raw * float(self.options.eta / 2 * self.encoder.size)


class DeepPredictive(ForwardDynamics):
    """Stadie et al. 2015: error / (largest error so far x t x C) in an autoencoder's code."""

    def build(self) -> None:
        super().build()
        self.largest = nn.Buffer(torch.full((), 1e-12))
        self.time = nn.Buffer(torch.zeros(()))

    def make_encoder(self) -> Encoder:
        return Autoencoder(self.world)

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        super().learn(rollouts)
        if len(rows := self.fresh_rows(self.rescored, steps_left=1)):
            with torch.no_grad():
                self.tick(self.errors(self.transitions(rows)))

    def tick(self, errors: Tensor) -> None:
        self.largest.clamp_(min=errors.max())
        self.time.add_(1)

    def normalised(self, raw: Scores) -> Scores:
        share = np.minimum(raw / float(self.largest), 1)
        bonus: Scores = share / (max(float(self.time), 1) * self.options.decay)
        return bonus
