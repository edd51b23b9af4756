"""Intelligent Adaptive Curiosity (Oudeyer et al. 2007)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from goexplore_explore.bonuses.base import Bonus
from goexplore_explore.bonuses.memory import Rollout, Slots
from goexplore_explore.bonuses.networks import Projection

_FEATURES = 8
_SPLIT_AT = 250
_SMALLEST_CHILD = 25
_TRANSITIONS = 512
_PROBES = 4


def learning_progress(errors: Tensor, window: int, lag: int) -> float:
    """The mean error `lag` samples ago less the latest, less its standard error; NaN if too few."""
    if len(errors) < window + lag:
        return torch.nan
    older, latest = errors[-window - lag : -lag], errors[-window:]
    # Noise alone would give positive progress half of the time. Where the windows overlap, it cancels.
    # The spread comes from successive differences, which a steady fall in error hardly raises.
    variance = errors[-window - lag :].diff().square().mean() / 2
    standard_error = (2 * min(lag, window) * variance).sqrt() / window
    return float(older.mean() - latest.mean() - standard_error)


def best_cut(inputs: Tensor, outputs: Tensor) -> tuple[int, float] | None:
    """The dimension and value that leave the least variance of the outputs, weighted by size."""
    values, order = inputs.sort(dim=0)
    left_sums = (outputs - outputs.mean(0))[order].cumsum(0)[:-1]
    left_sizes = torch.arange(1, len(inputs))[:, None]
    right_sizes = len(inputs) - left_sizes
    explained = left_sums.square().sum(2) / (left_sizes * right_sizes)
    allowed = (values.diff(dim=0) > 1e-4) & (torch.minimum(left_sizes, right_sizes) >= _SMALLEST_CHILD)
    if not allowed.any():
        return None
    row, dimension = divmod(int(explained.where(allowed, -1).argmax()), inputs.shape[1])
    return dimension, float(values[row : row + 2, dimension].mean())


class Iac(Bonus):
    """Regions are boxes in state and action, each with a nearest-neighbour expert and its own errors."""

    has_fixed_inputs = True
    rescored = 512

    def build(self) -> None:
        regions, inputs = self.options.regions, _FEATURES + self.world.action_size
        self.encoder = Projection(self.world, _FEATURES)
        self._widths = [inputs, _FEATURES, 1]
        self.samples = nn.Buffer(torch.zeros(regions, _SPLIT_AT, sum(self._widths)))
        """Input, change of state and error, oldest first."""
        self.sizes = nn.Buffer(torch.zeros(regions, dtype=torch.int64))
        self.lows = nn.Buffer(torch.full((regions, inputs), -torch.inf))
        self.highs = nn.Buffer(torch.full((regions, inputs), torch.inf))
        self.progress = nn.Buffer(torch.full((regions,), torch.nan))
        self.used = nn.Buffer(torch.ones((), dtype=torch.int64))

    def _regions(self, inputs: Tensor) -> Tensor:
        lows, highs = self.lows[: int(self.used)], self.highs[: int(self.used)]
        is_inside = (lows <= inputs[:, None]) & (inputs[:, None] < highs)
        return is_inside.all(2).byte().argmax(1)

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        if not len(rows := self.fresh_rows(_TRANSITIONS, steps_left=1)):
            return
        # Shuffled, since the steps of one rollout are so alike that every rollout would look like progress.
        frames, actions = self.transitions(self.rng.permutation(rows))
        features = self.encoder(frames)
        inputs, changes = torch.cat([features[:, 1], actions], dim=1), features[:, 2] - features[:, 1]
        regions = self._regions(inputs)
        for region in regions.unique().tolist():
            self._add(region, inputs[regions == region], changes[regions == region])

    def _add(self, region: int, inputs: Tensor, changes: Tensor) -> None:
        old = self.samples[region, : int(self.sizes[region])]
        old_inputs, old_changes, _ = old.split(self._widths, dim=1)
        known_inputs, known_changes = torch.cat([old_inputs, inputs]), torch.cat([old_changes, changes])
        # Each sample is predicted from earlier ones only, so its error comes before learning from it.
        is_earlier = torch.arange(len(known_inputs)) < len(old) + torch.arange(len(inputs))[:, None]
        nearest = torch.cdist(inputs, known_inputs).where(is_earlier, torch.inf).argmin(1)
        guesses = known_changes[nearest] * is_earlier.any(1, keepdim=True)
        errors = (guesses - changes).square().mean(1, keepdim=True)
        self._store(region, torch.cat([old, torch.cat([inputs, changes, errors], dim=1)]))

    def _store(self, region: int, samples: Tensor) -> None:
        inputs, changes, errors = samples.split(self._widths, dim=1)
        can_split = len(samples) > _SPLIT_AT and self.used < len(self.sizes)
        if can_split and (cut := best_cut(inputs, changes)):
            dimension, value = cut
            sibling = int(self.used)
            self.used.add_(1)
            self.lows[sibling], self.highs[sibling] = self.lows[region], self.highs[region]
            self.highs[region, dimension] = self.lows[sibling, dimension] = value
            self.progress[sibling] = self.progress[region]
            is_low = inputs[:, dimension] < value
            self._store(region, samples[is_low])
            self._store(sibling, samples[~is_low])
            return
        kept = samples[-_SPLIT_AT:]
        self.samples[region, : len(kept)], self.sizes[region] = kept, len(kept)
        self.progress[region] = learning_progress(errors[:, 0], self.options.window, self.options.lag)

    def measure(self, slots: Slots) -> Tensor:
        features = self.encoder(self.cell_frames(slots))
        probes = self.world.probe_actions()[:_PROBES]
        inputs = (torch.cat([features, action.expand(len(slots), -1)], dim=1) for action in probes)
        return torch.stack([self.progress[self._regions(some)] for some in inputs]).clamp(min=0).nanmean(0)
