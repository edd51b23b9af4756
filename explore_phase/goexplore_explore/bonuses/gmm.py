"""Pseudo-counts from a Gaussian mixture, after the density of Zhao and Tresp 2018."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from goexplore_explore.bonuses.base import Bonus, Scores
from goexplore_explore.bonuses.counting import count_bonus, pseudo_count
from goexplore_explore.bonuses.memory import Rollout, Slots
from goexplore_explore.bonuses.networks import Projection

_FEATURES = 16
_RESERVOIR = 4096
_ITERATIONS = 3
_VARIANCE_FLOOR = 1e-3


def _log_joint(points: Tensor, sizes: Tensor, means: Tensor, variances: Tensor) -> Tensor:
    """ln(weight x density), but for a constant: [point, component]."""
    variances = variances + _VARIANCE_FLOOR
    spreads = (points[:, None] - means) ** 2 / variances + variances.log()
    return (sizes / sizes.sum(-1, keepdim=True)).log() - spreads.sum(-1) / 2


class Mixture(nn.Module):
    """Diagonal Gaussians, fitted to a fair sample of all points and scaled to their true number."""

    def __init__(self, components: int, features: int) -> None:
        super().__init__()
        self.seen = nn.Buffer(torch.zeros((), dtype=torch.int64))
        self.reservoir = nn.Buffer(torch.zeros(_RESERVOIR, features).double())
        self.sizes = nn.Buffer(torch.zeros(components).double())
        self.means = nn.Buffer(torch.zeros(components, features).double())
        self.variances = nn.Buffer(torch.ones(components, features).double())

    def update(self, points: Tensor, rng: np.random.Generator) -> None:
        numbers = int(self.seen) + np.arange(len(points))
        places = np.where(numbers < _RESERVOIR, numbers, rng.integers(numbers + 1))
        kept = np.flatnonzero(places < _RESERVOIR)
        self.reservoir[places[kept]] = points[kept].double()
        self.seen.add_(len(points))
        sample = self.reservoir[: int(self.seen)]

        # Unused components start again at new points, which is how the mixture follows the search.
        unused = self.sizes < 1
        self.means[unused] = points[rng.integers(len(points), size=int(unused.sum()))].double()
        self.variances[unused] = sample.var(0, correction=0)
        self.sizes[unused] = len(points) / len(self.sizes)
        for _ in range(_ITERATIONS):
            shares = _log_joint(sample, self.sizes, self.means, self.variances).softmax(1)
            totals = shares.sum(0)[:, None] + 1e-9
            self.means.copy_(shares.T @ sample / totals)
            self.variances.copy_((shares.T @ sample**2 / totals - self.means**2).clamp(min=0))
            self.sizes.copy_(totals[:, 0] * self.seen / len(sample))

    def gains(self, points: Tensor) -> Tensor:
        """The rise in each point's log density if it alone were added to the sufficient statistics."""
        points = points.double()
        before = _log_joint(points, self.sizes, self.means, self.variances)
        shares = before.softmax(1)
        sizes = self.sizes + shares
        step, offsets = (shares / sizes)[..., None], points[:, None] - self.means
        variances = (1 - step) * (self.variances + step * offsets**2)
        after = _log_joint(points, sizes, self.means + step * offsets, variances)
        return after.logsumexp(1) - before.logsumexp(1)


class Gmm(Bonus):
    has_fixed_inputs = True

    def build(self) -> None:
        self.encoder = Projection(self.world, _FEATURES)
        self.mixture = Mixture(self.options.components, _FEATURES)

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        self.mixture.update(self.encoder(self.frames(self.replay.rows(self.replay.fresh_from))), self.rng)

    def measure(self, slots: Slots) -> Tensor:
        return pseudo_count(self.mixture.gains(self.encoder(self.cell_frames(slots))))

    def normalised(self, raw: Scores) -> Scores:
        return count_bonus(raw)
