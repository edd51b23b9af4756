"""From a density model's prediction gain to a count, and from a count to a bonus."""

import numpy as np
import torch
from torch import Tensor

from goexplore.heuristics.counts import COUNT_OFFSET
from goexplore_explore.bonuses.base import Scores

GREY_LEVELS = 8
_GAIN_RANGE = (1e-12, 25.0)


def pseudo_count(gain: Tensor, log_after: Tensor | None = None) -> Tensor:
    """N = (1 - p') / (e^gain - 1), where gain = ln p' - ln p for one more sighting.

    Leave out ln p' where p' is a density, or is too small to matter.
    """
    count = 1 / gain.double().clamp(*_GAIN_RANGE).expm1()
    return count if log_after is None else count * -log_after.double().clamp(max=0).expm1()


def count_bonus(counts: Scores) -> Scores:
    return (counts + COUNT_OFFSET) ** -0.5


def grey_levels(frames: np.ndarray, shape: tuple[int, ...]) -> Tensor:
    """Flat frames as pictures of 8 levels."""
    return (torch.as_tensor(frames) // (256 // GREY_LEVELS)).long().reshape(-1, *shape)
