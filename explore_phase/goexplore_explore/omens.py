"""Many games play a long animation before they take a life. This finds the byte that announces it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

DEATHS_COMPARED = 10
MIN_NOTICE = 12
"""An omen that gives fewer steps' notice is not worth having."""
SAFE_STEPS = 60
TOLERANCE = 4
"""By how many steps the notice may vary between deaths."""
_ALREADY_THERE = -1


class Omen(NamedTuple):
    """When the byte at `address` turns to `value`, a life is lost about `notice` steps later."""

    address: int
    value: int
    notice: int


class OmenFinder:
    """Looks for a value that is never seen in safety, and comes the same time before nearly every death."""

    def __init__(self) -> None:
        self._is_harmless = np.zeros((128, 256), bool)
        self._notices: dict[int, NDArray[np.int16]] = {}

    def acquit(self, omen: Omen) -> None:
        self._is_harmless[omen.address, omen.value] = True

    def study(self, memory: list[bytes], doomed_steps: int, death_length: int | None) -> Omen | None:
        """Take in the memory at a rollout's start and after each of its steps."""
        rows = np.frombuffer(b"".join(memory), np.uint8).reshape(len(memory), -1)
        self._is_harmless[np.arange(128), rows[: -max(doomed_steps + TOLERANCE, SAFE_STEPS)]] = True
        if death_length is None or len(rows) < doomed_steps / 2:
            return None

        steps, addresses = np.nonzero(rows[1:] != rows[:-1])
        notices = np.zeros((128, 256), np.int16)
        notices[np.arange(128), rows[0]] = _ALREADY_THERE
        np.maximum.at(notices, (addresses, rows[steps + 1, addresses]), len(rows) - 2 - steps)
        # Deaths on the same step count once, or any clock would seem to announce them.
        self._notices[death_length] = notices
        if len(self._notices) < DEATHS_COMPARED:
            return None

        deaths = np.array(list(self._notices.values()))
        self._notices = {}
        longest = deaths.max(axis=0)
        shortest = np.where(deaths > 0, deaths, longest).min(axis=0)
        is_reliable = ((deaths == 0).sum(axis=0) <= 1) & ((deaths > 0).sum(axis=0) >= DEATHS_COMPARED / 2)
        usable = shortest * (is_reliable & ~self._is_harmless & (longest - shortest <= TOLERANCE))
        address, value = divmod(int(usable.argmax()), 256)
        return Omen(address, value, int(usable.max())) if usable.max() >= MIN_NOTICE else None
