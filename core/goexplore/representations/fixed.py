"""Cells from a small, coarse, grey copy of the screen."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from goexplore.errors import InvalidInputError
from goexplore.options import Options
from goexplore.pictures import Picture
from goexplore.representations.base import Representation
from goexplore.simulators import Simulator


class Size(Options):
    width: int = Field(11, ge=1, le=160)
    height: int = Field(8, ge=1, le=210)
    depth: int = Field(8, ge=1, le=255)
    """Grey levels, not counting pure white."""


def _overlaps(pixels: int, bins: int) -> NDArray[np.int64]:
    """How much of each pixel lies in each bin, in whole units of 1/bins."""
    bin_starts = np.arange(bins)[:, None] * pixels
    pixel_starts = np.arange(pixels) * bins
    ends = np.minimum(bin_starts + pixels, pixel_starts + bins)
    overlaps: NDArray[np.int64] = np.maximum(ends - np.maximum(bin_starts, pixel_starts), 0)
    return overlaps


class Downscaler:
    """Area averaging as two matrix products: three times as fast as OpenCV, and exact on every machine."""

    def __init__(self, shape: tuple[int, ...], size: Size) -> None:
        self._white = 255 * shape[0] * shape[1]
        self._depth = size.depth
        exact = np.float32 if self._white < 2**24 else np.float64
        self._rows = _overlaps(shape[0], size.height).astype(exact)
        self._columns = np.ascontiguousarray(_overlaps(shape[1], size.width).T, exact)

    def __call__(self, grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
        sums = self._rows.dot(grey.astype(self._rows.dtype)).dot(self._columns)
        levels: NDArray[np.uint8] = (sums.astype(np.int64) * self._depth // self._white).astype(np.uint8)
        return levels


class Fixed(Representation):
    """The screen at a fixed size: 11x8 with 8 grey levels, as in the 2019 paper."""

    name = "fixed"
    Options = Size

    def __init__(self, simulator: Simulator, options: Size) -> None:
        super().__init__(simulator, options)
        if not simulator.traits.has_pictures:
            raise InvalidInputError(
                f"{simulator.environment.name} has no picture observations; use 'grid' cells instead."
            )
        self._downscale: Downscaler | None = None

    def _levels(self) -> NDArray[np.uint8]:
        grey = self.simulator.grey()
        self._downscale = self._downscale or Downscaler(grey.shape, self.options)
        return self._downscale(grey)

    def key(self) -> bytes:
        return self._levels().tobytes()

    def view(self) -> Picture | None:
        greys = np.minimum(np.arange(256) * 255 // self.options.depth, 255).astype(np.uint8)
        return Picture(self._levels(), np.repeat(greys[:, None], 3, axis=1))
