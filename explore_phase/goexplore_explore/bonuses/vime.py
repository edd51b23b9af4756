"""Information gain about a Bayesian dynamics model (Houthooft et al. 2016)."""

from collections.abc import Sequence
from math import log

import torch
from torch import Tensor, nn

from goexplore_explore.bonuses.base import Bonus, Scores, Transitions
from goexplore_explore.bonuses.memory import Rollout, Slots
from goexplore_explore.bonuses.networks import RandomFeatures, dynamics_inputs
from goexplore_explore.bonuses.replay import Rows

_FEATURES = 16
_HIDDEN = 32
_WEIGHT_SAMPLES = 10
_MEDIANS = 10
_FIRST_DEVIATION = 0.1


class BayesianLinear(nn.Module):
    """A layer whose weights are independent Gaussians. The last row is the bias."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.randn(inputs + 1, outputs) * inputs**-0.5 / 2)
        self.log_deviation = nn.Parameter(torch.full((inputs + 1, outputs), log(_FIRST_DEVIATION)))

    def forward(self, inputs: Tensor, noise: Tensor) -> Tensor:
        """Outputs [weight sample, row, output] under the weights mean + deviation x noise."""
        return _with_bias(inputs) @ (self.mean + self.log_deviation.exp() * noise)

    def divergence(self, prior_deviation: float) -> Tensor:
        """KL(q || prior)."""
        log_ratio = self.log_deviation - log(prior_deviation)
        return ((2 * log_ratio).exp() + (self.mean / prior_deviation) ** 2 - 1 - 2 * log_ratio).sum() / 2

    def gains(self, inputs: Tensor, noise: Tensor, slopes: Tensor) -> Tensor:
        """g' H^-1 g / 2 for each row, where H is 1/s^2 for a mean and 2/s^2 for a deviation s.

        `slopes` are the gradients of the row's expected log likelihood at this layer's outputs.
        """
        by_weight = _with_bias(inputs)[..., None] * slopes[:, :, None]
        by_mean, by_deviation = by_weight.sum(0), (by_weight * noise[:, None]).sum(0)
        return ((by_mean**2 + by_deviation**2 / 2) * (2 * self.log_deviation).exp()).sum((1, 2)) / 2


def _with_bias(inputs: Tensor) -> Tensor:
    return nn.functional.pad(inputs, (0, 1), value=1)


class Vime(Bonus):
    keeps = "transitions"
    rescored = 192

    def build(self) -> None:
        self.encoder = RandomFeatures(self.world, _FEATURES)
        self.first = BayesianLinear(2 * _FEATURES + self.world.action_size, _HIDDEN)
        self.second = BayesianLinear(_HIDDEN, _FEATURES)
        self.seen = nn.Buffer(torch.zeros(()))
        self.medians = nn.Buffer(torch.full((_MEDIANS,), torch.nan))

    def _noises(self) -> list[Tensor]:
        # Mirrored samples cancel much of the sampling error in the gradients.
        halves = [torch.randn(_WEIGHT_SAMPLES // 2, *layer.mean.shape) for layer in (self.first, self.second)]
        return [torch.cat([half, -half]) for half in halves]

    def _pass(
        self, transitions: Transitions, noises: list[Tensor]
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """The expected log likelihood summed over rows, and both layers' inputs and outputs."""
        features = self.encoder(transitions.frames)
        inputs = dynamics_inputs(features, transitions.actions)
        hidden = self.first(inputs, noises[0])
        change = self.second(active := hidden.relu(), noises[1])
        likelihood = -(features[:, 1] + change - features[:, 2]).square().mean(0).sum() / 2
        return likelihood, [inputs, active], [hidden, change]

    def _loss(self, rows: Rows) -> Tensor:
        """The variational bound for each transition, negated."""
        likelihood, _, _ = self._pass(self.transitions(rows), self._noises())
        prior = self.options.prior_deviation
        return (self.first.divergence(prior) + self.second.divergence(prior)) / self.seen - likelihood / len(
            rows
        )

    def gains(self, transitions: Transitions) -> Tensor:
        """KL(q after the transition || q before), by one Newton step that is never applied."""
        gains = []
        noises = self._noises()
        for chunk in zip(*(part.split(64) for part in transitions), strict=True):  # fits the cache
            with torch.enable_grad():
                likelihood, inputs, outputs = self._pass(Transitions(*chunk), noises)
                slopes = torch.autograd.grad(likelihood, outputs)
            first, second = map(BayesianLinear.gains, (self.first, self.second), inputs, noises, slopes)
            gains.append(first + second)
        return torch.cat(gains)

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        self.seen.add_(len(self.replay.rows(self.replay.fresh_from)))
        self.fit(self._loss, steps_left=1)
        if len(rows := self.fresh_rows(64, steps_left=1)):
            with torch.no_grad():
                median = self.gains(self.transitions(rows)).median()
                self.medians.copy_(torch.cat([self.medians[1:], median[None]]))

    def measure(self, slots: Slots) -> Tensor:
        return self.mean_over_samples(slots, self.gains)

    def normalised(self, raw: Scores) -> Scores:
        return raw / float(self.medians.nanmean().nan_to_num(1).clamp(min=1e-12))
