"""Frames in memory and as bytes."""

import struct
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from goexplore.errors import InvalidInputError

_HEADER = struct.Struct("<HH?")
_PALETTE_BYTES = 256 * 3
_LUMINANCE = np.array([0.2989, 0.5870, 0.1140])  # ALE's weights, so both ways to grey agree


class Picture(NamedTuple):
    """Palette indices with their 256 colours, or RGB pixels. Indices compress to half the size."""

    pixels: NDArray[np.uint8]
    palette: NDArray[np.uint8] | None = None

    def rgb(self) -> NDArray[np.uint8]:
        return self.pixels if self.palette is None else self.palette.take(self.pixels, axis=0)

    def grey(self) -> NDArray[np.uint8]:
        colours = self.pixels if self.palette is None else self.palette
        grey: NDArray[np.uint8] = (colours @ _LUMINANCE + 0.5).astype(np.uint8)
        return grey if self.palette is None else grey.take(self.pixels)

    def to_bytes(self) -> bytes:
        palette = b"" if self.palette is None else self.palette.tobytes()
        return _HEADER.pack(*self.pixels.shape[:2], bool(palette)) + palette + self.pixels.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            height, width, has_palette = _HEADER.unpack_from(data)
            values = np.frombuffer(data, np.uint8, offset=_HEADER.size)
            if not has_palette:
                return cls(values.reshape(height, width, 3))
            return cls(
                values[_PALETTE_BYTES:].reshape(height, width), values[:_PALETTE_BYTES].reshape(256, 3)
            )
        except (struct.error, ValueError):
            raise InvalidInputError("A frame is malformed.") from None
