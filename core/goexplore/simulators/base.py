"""The one interface through which everything plays an environment."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goexplore.environment import Action, Environment, Traits
from goexplore.pictures import Picture


class Simulator(ABC):
    """A deterministic environment whose state can be saved as bytes and restored in any instance."""

    environment: Environment
    traits: Traits

    @abstractmethod
    def step(self, action: Action) -> tuple[float, bool]:
        """Take one step. Returns the reward and whether the episode has ended."""

    @abstractmethod
    def snapshot(self) -> bytes:
        """The whole state. Equal action sequences from the root give equal bytes."""

    @abstractmethod
    def restore(self, snapshot: bytes, frame: Picture | None = None) -> None:
        """Go to a saved state. Where a snapshot omits the screen, `frame` stands in until the next step."""

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Start a new episode that depends on `seed` alone."""

    @abstractmethod
    def frame(self) -> Picture:
        """What a person would see now."""

    @abstractmethod
    def observation(self) -> Any:
        """What a policy would see now: RGB pixels for Atari, otherwise the Gymnasium observation."""

    def grey(self) -> NDArray[np.uint8]:
        return self.frame().grey()

    def lives(self) -> int:
        return 0

    def ram(self) -> bytes:
        """The console's memory, or nothing if there is none."""
        return b""

    def is_truncated(self) -> bool:
        """Whether the episode ended only because its time ran out."""
        return False

    def play(self, actions: Iterable[Action]) -> float:
        """Take every action and return the total reward."""
        score = 0.0
        for action in actions:
            score += self.step(action)[0]
        return score


def is_kind_of(simulator: Simulator, class_name: str) -> bool:
    """Whether the environment descends from this class. Asking by name imports no optional library."""
    env = getattr(simulator, "env", None)
    return env is not None and any(base.__name__ == class_name for base in type(env.unwrapped).__mro__)
