"""Dynamic downscaling, as published in Nature."""

from typing import Any

import numpy as np

from goexplore.representations.base import FitStatus
from goexplore.representations.fitted import Fitted
from goexplore.representations.fixed import Fixed, Size
from goexplore.representations.size_search import MAX_FRAMES, FrameSample, search_size
from goexplore.simulators import Simulator

FIRST_FIT_FRAMES = 40_000
FRAMES_BETWEEN_FITS = 40_000_000
MAX_CELLS = 50_000
STEPS_PER_SAMPLED_FRAME = 100
MAX_SAMPLE_SIZE = 10_000


class Dynamic(Fixed, Fitted):
    """The screen at a size that is searched for as the run goes, on the Nature paper's schedule."""

    name = "dynamic"

    def __init__(self, simulator: Simulator, options: Size) -> None:
        super().__init__(simulator, options)
        self._sample = FrameSample(simulator)

    def note_step(self, reward: float) -> None:
        self._sample.note_step()

    @classmethod
    def is_refit_due(cls, options: Any, status: FitStatus) -> bool:
        is_urgent = status.frames_at_last_fit == 0 or status.cells > MAX_CELLS
        waited = status.frames - status.frames_at_last_fit
        return waited >= (FIRST_FIT_FRAMES if is_urgent else FRAMES_BETWEEN_FITS)

    def refit(self, status: FitStatus) -> Size:
        steps = (status.frames - status.frames_at_last_fit) // self.simulator.environment.frame_skip
        return self.fit_size(status, min(steps // STEPS_PER_SAMPLED_FRAME, MAX_SAMPLE_SIZE))

    def fit_size(self, status: FitStatus, sample_size: int) -> Size:
        rng = np.random.default_rng([status.frames, status.cells])
        frames = self._sample.take(sample_size, rng)
        if len(frames) < 2:
            return Size(width=self.options.width, height=self.options.height, depth=self.options.depth)
        # A small sample holds every distinct frame there was; only a full one stands for more.
        represented = sample_size if len(frames) > MAX_FRAMES // 4 else len(frames)
        return search_size(frames, represented, status.frames - status.frames_at_last_fit, rng)
