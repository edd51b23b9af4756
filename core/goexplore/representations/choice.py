"""Which representation an environment gets when none is asked for."""

from goexplore.representations.functions import DEFAULT_CELLS
from goexplore.simulators import Simulator
from goexplore.simulators.base import is_kind_of


def default_cells(simulator: Simulator) -> str:
    if simulator.environment.name in DEFAULT_CELLS:
        return DEFAULT_CELLS[simulator.environment.name]
    if is_kind_of(simulator, "MiniGridEnv"):
        return "minigrid"
    if is_kind_of(simulator, "MujocoEnv"):
        return "mujoco"
    if is_kind_of(simulator, "NoisyTv"):
        return "tiles"
    return "downscaled" if simulator.traits.has_pictures else "grid"
