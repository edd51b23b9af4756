"""Cells for MiniGrid and MuJoCo, whose observations do not say where the agent is."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from pydantic import Field

from goexplore.errors import InvalidInputError
from goexplore.options import Options
from goexplore.representations.base import Representation
from goexplore.simulators.base import is_kind_of

if TYPE_CHECKING:
    from goexplore.simulators.gymnasium import GymnasiumSimulator

_FEW_DOORS = 4


class MiniGridCells(Representation):
    """Position, direction, what is carried, which doors are locked and which objects have left their place.

    Where an object was put down is left out, as is which of many doors are ajar: each would multiply
    the cells without bringing the goal nearer.
    """

    name = "minigrid"
    feature_names = ("x", "y", "direction", "carrying", "unlocked", "moved")
    simulator: "GymnasiumSimulator"

    def __init__(self, simulator: "GymnasiumSimulator", options: Options) -> None:
        super().__init__(simulator, options)
        if not is_kind_of(simulator, "MiniGridEnv"):
            raise InvalidInputError(f"{simulator.environment.name} is not a MiniGrid environment.")

    def key(self) -> bytes:
        world: Any = self.simulator.world
        doors = [door.is_locked for door in world.doors]
        if len(doors) <= _FEW_DOORS:
            doors += [door.is_open for door in world.doors]
        return msgspec.msgpack.encode((world.agent(), world.carried(), doors, world.moved()))

    def features(self) -> Sequence[int]:
        world: Any = self.simulator.world
        return *world.agent(), world.carried(), world.unlocked(), sum(world.moved())


class MujocoOptions(Options):
    positions: int = Field(3, ge=1, le=100)
    """How many leading joint positions count. In the walking tasks, the first three are the torso's."""
    size: float = Field(0.25, ge=1e-6)
    """A cell's side, in metres or radians."""


class MujocoCells(Representation):
    """A grid over the first joint positions."""

    name = "mujoco"
    Options = MujocoOptions

    def __init__(self, simulator: "GymnasiumSimulator", options: MujocoOptions) -> None:
        super().__init__(simulator, options)
        if not is_kind_of(simulator, "MujocoEnv"):
            raise InvalidInputError(f"{simulator.environment.name} is not a MuJoCo environment.")
        self._simulator: Any = simulator
        self.feature_names = ("x", "y", "z")[: len(self._indices())]

    def _indices(self) -> list[int]:
        positions = self._simulator.env.unwrapped.data.qpos[: self.options.positions]
        return list(map(int, np.floor(positions / self.options.size).tolist()))

    def key(self) -> bytes:
        return msgspec.msgpack.encode(self._indices())

    def features(self) -> Sequence[int]:
        return self._indices()[: len(self.feature_names)]
