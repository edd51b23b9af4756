"""Running statistics that are saved with a model."""

import torch
from torch import Tensor, nn

_CLIP = 5.0
_CONSTANT = 1e-6


class Moments(nn.Module):
    """The mean and variance of everything given so far."""

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.count = nn.Buffer(torch.zeros((), dtype=torch.float64))
        self.mean = nn.Buffer(torch.zeros(shape))
        self.variance = nn.Buffer(torch.zeros(shape))

    def update(self, values: Tensor) -> None:
        if not len(values):
            return
        values = values.detach().float()
        self.count.add_(len(values))
        share = len(values) / float(self.count)
        mean = values.mean(0)
        variance, shift = (values - mean).square().mean(0), mean - self.mean
        self.variance.copy_((1 - share) * (self.variance + share * shift**2) + share * variance)
        self.mean.add_(share * shift)

    @property
    def deviation(self) -> Tensor:
        """The standard deviation, or 1 where nothing has varied yet."""
        return _deviation(self.variance)


class Whitener(Moments):
    """Centres each number. Pixels share one scale, so that a rarely lit one is not blown up."""

    def __init__(self, size: int, is_picture: bool, is_fixed: bool) -> None:
        super().__init__(size)
        self._is_picture = is_picture
        self._is_fixed = is_fixed

    def update(self, values: Tensor) -> None:
        if not (self._is_fixed and self.count):
            super().update(values)

    def forward(self, frames: Tensor) -> Tensor:
        scale = _deviation(self.variance.mean()) if self._is_picture else self.deviation
        whitened = frames.to(torch.float32, copy=True).sub_(self.mean).mul_(1 / scale)
        # A frozen scale soon proves too small, and clipping would then make distant states look alike.
        return whitened if self._is_fixed else whitened.clamp_(-_CLIP, _CLIP)


def _deviation(variance: Tensor) -> Tensor:
    deviation = variance.sqrt()
    return torch.where(deviation > _CONSTANT, deviation, 1)
