"""Cells from a grid laid over the observation."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np
from gymnasium import Space, spaces
from PIL import Image
from pydantic import Field, NonNegativeInt

from goexplore.errors import InvalidInputError
from goexplore.options import Options
from goexplore.representations.base import Representation
from goexplore.simulators.spaces import UNBOUNDED, bounds, is_picture, to_rgb

if TYPE_CHECKING:
    from goexplore.simulators.gymnasium import GymnasiumSimulator

TARGET_CELLS = 4096
MAX_DEFAULT_BINS = 32
MAX_FEATURES = 8
_MAX_EXACT_RANGE = 255
_USUAL_MAGNITUDE = math.asinh(10)
_THUMBNAIL = (6, 6)
_THUMBNAIL_SHADES = 8


class GridOptions(Options):
    bins: int | None = Field(None, ge=1, le=10_000)
    """Bins along each real-valued dimension. By default, enough for about 4,000 cells, from 2 to 32."""
    dimensions: list[NonNegativeInt] | None = Field(None, min_length=1)
    """Which numbers of the flattened observation count, from 0. By default all of them."""


class _Dimension(NamedTuple):
    low: float
    high: float
    is_exact: bool


class Grid(Representation):
    """Small whole numbers are kept, real ones are binned, pictures are shrunk and text is left out.

    A range without bounds gets bins that widen away from zero and never run out.
    """

    name = "grid"
    Options = GridOptions

    def __init__(self, simulator: "GymnasiumSimulator", options: GridOptions) -> None:
        super().__init__(simulator, options)
        name = simulator.environment.name
        if simulator.environment.family != "gymnasium":
            raise InvalidInputError(f"Grid cells are for Gymnasium environments; use downscaled for {name}.")
        self._parts = list(_parts(simulator.observation_space, ()))
        dimensions = [dimension for _, part in self._parts for dimension in _dimensions(part)]
        if not dimensions:
            raise InvalidInputError(f"The observations of {name} hold no numbers: give it a cell function.")
        chosen = options.dimensions or range(len(dimensions))
        if max(chosen) >= len(dimensions):
            raise InvalidInputError(f"The observations of {name} have dimensions 0 to {len(dimensions) - 1}.")

        real = sum(not dimensions[index].is_exact for index in chosen)
        bins = options.bins or min(max(round(TARGET_CELLS ** (1 / max(real, 1))), 2), MAX_DEFAULT_BINS)
        self._binners = [(index, _binner(dimensions[index], bins)) for index in chosen]
        self._pictures = {path for path, part in self._parts if is_picture(part)}

        self._decode: Callable[..., Sequence[int]]
        self.feature_names, self._decode = _toy_text_features(simulator.env) or (
            ("state",) if len(chosen) == 1 else ("x", "y", *(f"d{i}" for i in chosen[2:MAX_FEATURES])),
            lambda *indices: indices[:MAX_FEATURES],
        )

    def key(self) -> bytes:
        return msgspec.msgpack.encode(self._indices())

    def features(self) -> Sequence[int]:
        return self._decode(*self._indices())

    def _indices(self) -> list[int]:
        observation = self.simulator.observation()
        values: list[float] = []
        for path, _ in self._parts:
            part = observation
            for step in path:
                part = part[step]
            if path in self._pictures:
                grey = Image.fromarray(to_rgb(part)).convert("L").resize(_THUMBNAIL, Image.Resampling.BOX)
                part = np.asarray(grey) // (256 // _THUMBNAIL_SHADES)
            values += np.asarray(part).ravel().tolist()
        return [binner(values[index]) for index, binner in self._binners]


def _parts(space: Space[Any], path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Space[Any]]]:
    """Each array of numbers in a nested space, with the keys that lead to it."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        inner = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for step, part in inner:
            yield from _parts(part, (*path, step))
    elif bounds(space):
        yield path, space


def _dimensions(space: Space[Any]) -> list[_Dimension]:
    if is_picture(space):
        return [_Dimension(0, _THUMBNAIL_SHADES - 1, True)] * math.prod(_THUMBNAIL)
    lows, highs = bounds(space) or ((), ())
    is_box = isinstance(space, spaces.Box)
    is_whole = not np.issubdtype(space.dtype, np.floating)
    return [
        _Dimension(low, high, not is_box or (is_whole and high - low <= _MAX_EXACT_RANGE))
        for low, high in zip(map(float, lows), map(float, highs), strict=True)
    ]


def _binner(dimension: _Dimension, bins: int) -> Callable[[float], int]:
    low, high, is_exact = dimension
    if is_exact:
        return int

    def bounded(value: float) -> int:
        if value >= high:
            return bins - 1
        return int((value - low) / (high - low) * bins) if value > low else 0

    def unbounded(value: float) -> int:
        if not math.isfinite(value):
            return 0
        return math.floor((math.asinh(value) / _USUAL_MAGNITUDE + 1) * bins / 2)

    return bounded if low > -UNBOUNDED and high < UNBOUNDED else unbounded


def _toy_text_features(env: Any) -> tuple[Sequence[str], Callable[..., Sequence[int]]] | None:
    """These environments pack a position on a map into one number."""

    def taxi(state: int) -> Sequence[int]:
        row, column, passenger, destination = env.decode(state)
        return column, row, passenger, destination

    match type(env).__module__.removeprefix("gymnasium.envs.toy_text."):
        case "taxi":
            return ("x", "y", "passenger", "destination"), taxi
        case "frozen_lake":
            return ("x", "y"), lambda state: (state % env.ncol, state // env.ncol)
        case "cliffwalking":
            return ("x", "y"), lambda state: (state % env.shape[1], state // env.shape[1])
    return None
