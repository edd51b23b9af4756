"""Simulators. Importing this package loads no emulator; making one does."""

from goexplore.environment import Environment
from goexplore.simulators.base import Simulator

__all__ = ["Simulator", "make_simulator"]


def make_simulator(environment: Environment) -> Simulator:
    """A simulator that stands at the environment's start."""
    if environment.family == "atari":
        from goexplore.simulators.atari import AtariSimulator

        return AtariSimulator(environment)

    from goexplore.simulators.gymnasium import make_gymnasium_simulator

    return make_gymnasium_simulator(environment)
