"""The paper's search for a width, height and depth that spread recent frames evenly over cells."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from goexplore.representations.fixed import Size
from goexplore.simulators import Simulator

Grey = NDArray[np.uint8]

CANDIDATES = 3000
TARGET_SHARE = 0.125
"""The wanted number of cells, as a share of the sample."""
MIN_MEANS = (8, 10.5, 12)
MAX_FRAMES = 1000
WORK_PER_FRAME = 150
"""Pixels that the search may compute for each frame explored, which keeps it under 5% of the time."""
MIN_WORK = 60_000_000


class FrameSample:
    """Frames at even intervals, thinned to at most `MAX_FRAMES`."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._frames: list[Grey] = []
        self._interval = self._wait = 10

    def note_step(self) -> None:
        self._wait -= 1
        if self._wait:
            return
        self._frames.append(self._simulator.grey())
        if len(self._frames) > MAX_FRAMES:
            self._frames = self._frames[::2]
            self._interval *= 2
        self._wait = self._interval

    def take(self, count: int, rng: np.random.Generator) -> list[Grey]:
        """Up to `count` distinct frames. The sample starts afresh."""
        distinct = list({frame.tobytes(): frame for frame in self._frames}.values())
        self._frames, self._interval = [], 10
        return [distinct[position] for position in rng.permutation(len(distinct))[:count]]


class Splitter:
    """Downscales a whole sample at once. With summed-area tables, the cost depends only on the small size."""

    def __init__(self, frames: Sequence[Grey]) -> None:
        self.height, self.width = frames[0].shape
        self._sums = np.empty((self.height + 1, self.width + 1, len(frames)), np.float32)
        for position, frame in enumerate(frames):
            self._sums[:, :, position] = cv2.integral(frame)
        self._mixers = np.random.default_rng(0).integers(
            2**63, size=self.height * self.width, dtype=np.uint64
        )

    def cell_sizes(self, width: int, height: int, depth: int) -> NDArray[np.intp]:
        """How many of the frames fall into each cell."""
        rows, down = _edges(self.height, height)
        columns, across = _edges(self.width, width)
        rows, down, across = rows[:, None], down[:, None, None], across[:, None]
        left, right = (
            self._sums[rows, side] * (1 - down) + self._sums[rows + 1, side] * down
            for side in (columns, columns + 1)
        )
        areas = np.diff(np.diff(left + (right - left) * across, axis=0), axis=1)
        scale = depth * width * height / (255 * self.width * self.height)
        levels = (areas * np.float32(scale)).astype(np.int64).reshape(width * height, -1)
        keys = np.einsum("p,pf->f", self._mixers[: width * height], levels.view(np.uint64))
        return np.unique(keys, return_counts=True)[1]


def _edges(pixels: int, bins: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Each bin edge, as a pixel and a fraction of it."""
    edges = np.arange(bins + 1) * pixels / bins
    whole = np.minimum(edges.astype(np.intp), pixels - 1)
    return whole, (edges - whole).astype(np.float32)


def objective(cell_sizes: NDArray[np.intp], sample_size: int) -> float:
    """Normalised entropy, marked down for missing the wanted number of cells in `sample_size` frames."""
    if len(cell_sizes) == 1:
        return 0.0
    shares = cell_sizes / cell_sizes.sum()
    evenness = -(shares * np.log(shares)).sum() / np.log(len(shares))
    miss = abs(expected_cells(cell_sizes, sample_size) / (TARGET_SHARE * sample_size) - 1)
    return float(evenness / np.sqrt(miss + 1))


def expected_cells(cell_sizes: NDArray[np.intp], sample_size: int) -> float:
    """The cells that a larger sample would fill, estimated from those met once and twice."""
    frames, once, twice = int(cell_sizes.sum()), int((cell_sizes == 1).sum()), int((cell_sizes == 2).sum())
    unseen = once * (once - 1) / (2 * (twice + 1))
    if not unseen:
        return len(cell_sizes)
    stays_unseen = (1 - once / (frames * unseen + once)) ** (sample_size - frames)
    return len(cell_sizes) + unseen * (1 - stays_unseen)


def search_size(
    frames: Sequence[Grey], sample_size: int, frames_explored: int, rng: np.random.Generator
) -> Size:
    """The best of up to `CANDIDATES` sizes. `frames` stand for a sample of `sample_size`."""
    splitter = Splitter(frames)
    lowest = np.array([1, 1, 2])
    highest = np.maximum([min(splitter.width - 1, 159), min(splitter.height - 1, 209), 255], lowest)
    work_left = max(WORK_PER_FRAME * frames_explored, MIN_WORK)
    best, best_value = (0, 0, 0), -1.0
    tried: set[tuple[int, int, int]] = set()
    # The limit on draws ends the search on pictures too small to have that many sizes.
    for _ in range(10 * CANDIDATES):
        draw = rng.geometric(1 / np.maximum(np.add(best, (1, 1, 0)), MIN_MEANS))
        width, height, depth = candidate = tuple(draw.tolist())
        if candidate in tried or (draw < lowest).any() or (draw > highest).any():
            continue
        tried.add((width, height, depth))
        value = objective(splitter.cell_sizes(width, height, depth), sample_size)
        if value >= best_value:
            best, best_value = (width, height, depth), value
        work_left -= (width + 1) * (height + 1) * len(frames)
        if len(tried) == CANDIDATES or work_left <= 0:
            break
    return Size(width=best[0], height=best[1], depth=best[2])
