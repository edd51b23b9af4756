"""Records what rollouts see, for learned bonuses."""

from goexplore.environment import Action
from goexplore.simulators import Simulator


class Recorder:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    def begin(self, key: int) -> None:
        """A rollout starts. The simulator stands at the cell, with its frame."""

    def step(self, action: Action, reward: float, key: int | None, has_ended: bool) -> None:
        """A step was taken. `key` is None if the player is dying."""

    def to_bytes(self) -> bytes:
        return b""
