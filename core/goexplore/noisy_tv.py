"""A small world that shows which heuristics are trapped by noise."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from goexplore.errors import InvalidInputError
from goexplore.representations import Representation

if TYPE_CHECKING:
    from goexplore.simulators.gymnasium import GymnasiumSimulator

SIDE = 5
TV_ROOM = 0
_PIXELS = 4
_SCREEN = (2 * _PIXELS, SIDE * _PIXELS)
_MOVES = ((0, -1), (1, 0), (0, 1), (-1, 0))

Frame = NDArray[np.uint8]


class NoisyTv(gymnasium.Env[Frame, Any]):
    """A row of rooms joined by doors. The first has a TV and nothing else; the score is the room's number.

    The TV shows fresh noise at every step or, with `channels`, one of that many fixed pictures.
    """

    def __init__(self, rooms: int = 100, channels: int = 0) -> None:
        if not (2 <= rooms <= 10_000 and 0 <= channels <= 10_000):
            raise ValueError("it takes 2 to 10000 rooms and 0 to 10000 channels")
        self.action_space = gymnasium.spaces.Discrete(len(_MOVES))
        shape = (SIDE * _PIXELS + _SCREEN[0], _SCREEN[1])
        self.observation_space = gymnasium.spaces.Box(0, 255, shape, np.uint8)
        layout = np.random.default_rng(0)
        self._floors = layout.integers(0, 128, (rooms, SIDE, SIDE), np.uint8)
        self._doors = layout.integers(0, SIDE, rooms).tolist()
        self._doors[-1] = None
        self._channels = layout.integers(0, 256, (channels, *_SCREEN), np.uint8)
        self.room = self.x = self.y = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Frame, dict[str, Any]]:
        super().reset(seed=seed)
        self.set_state([TV_ROOM, SIDE // 2, SIDE // 2])
        return self._look(), {}

    def step(self, action: int) -> tuple[Frame, float, bool, bool, dict[str, Any]]:
        x, y = self.x + _MOVES[action][0], self.y + _MOVES[action][1]
        progress = 0
        if x == SIDE and y == self._doors[self.room]:
            progress = 1
        elif x < 0 and y == self._doors[self.room - 1]:
            progress = -1
        if progress or (0 <= x < SIDE and 0 <= y < SIDE):
            self.set_state([self.room + progress, x % SIDE, y])
        return self._look(), float(progress), False, False, {}

    def get_state(self) -> list[int]:
        return [self.room, self.x, self.y]

    def set_state(self, state: Sequence[int]) -> None:
        self.room, self.x, self.y = state

    def _look(self) -> Frame:
        tiles = self._floors[self.room].copy()
        tiles[self.y, self.x] = 255
        return np.concatenate([tiles.repeat(_PIXELS, 0).repeat(_PIXELS, 1), self._screen()])

    def _screen(self) -> Frame:
        if self.room != TV_ROOM:
            return np.zeros(_SCREEN, np.uint8)
        if len(self._channels):
            channel: Frame = self.np_random.choice(self._channels)
            return channel
        return self.np_random.integers(0, 256, _SCREEN, np.uint8)


class Tiles(Representation):
    """The player's tile in the noisy-TV world, so that noise reaches the heuristic but makes no new cells."""

    name = "tiles"
    feature_names = ("room", "x", "y")

    def __init__(self, simulator: "GymnasiumSimulator", options: Any) -> None:
        super().__init__(simulator, options)
        world = getattr(simulator, "env", None)
        if not isinstance(world, NoisyTv):
            raise InvalidInputError(f"Tile cells are for NoisyTV-v0, not {simulator.environment.name}.")
        self._world = world

    def key(self) -> bytes:
        return str(self.features()).encode()

    def features(self) -> Sequence[int]:
        return self._world.get_state()
