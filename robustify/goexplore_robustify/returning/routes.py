"""Routes of cells, and how an episode makes its way along one."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Place = tuple[int, ...]
"""A cell as the policy is shown it: some of its features."""

_HASH_BYTES = 4


class Waypoint(Struct, array_like=True):
    key: int
    place: Place
    steps: int = 0
    """How long the stored route took to get here from the cell before."""


class Target(Struct, array_like=True):
    """A cell to return to."""

    key: int
    route: list[Waypoint]
    arm: int = 0


class Follower:
    """The soft window: entering any of the next few cells moves the goal past the furthest match."""

    def __init__(self, route: Sequence[Waypoint], window: int) -> None:
        self._route = route
        self._window = window
        self._position = 0
        self._waited = 0

    @property
    def has_arrived(self) -> bool:
        return self._position == len(self._route)

    @property
    def ahead(self) -> Sequence[Waypoint]:
        return self._route[self._position : self._position + self._window]

    @property
    def overdue(self) -> int:
        """Steps beyond what the stored route needed for this leg."""
        return 0 if self.has_arrived else max(0, self._waited - self._route[self._position].steps)

    def enter(self, key: int | None) -> bool:
        """Note the cell that a step led to. Returns whether that was progress."""
        matches = [offset for offset, waypoint in enumerate(self.ahead, 1) if waypoint.key == key]
        self._position += max(matches, default=0)
        self._waited = 0 if matches else self._waited + 1
        return bool(matches)


class GoalFormat(Struct, frozen=True):
    """The end of a policy's input vector: the current cell, then a flag and a cell for each slot."""

    features: tuple[int, ...]
    """Which of the representation's features make a place. Without any, bytes of the key do."""
    axes: tuple[int, ...]
    """The parts of a place along which cells are adjacent."""
    slots: int

    @classmethod
    def of(cls, feature_names: Sequence[str], slots: int) -> "GoalFormat":
        # Where there are columns and rows, x and y are pixels, which vary within a cell.
        is_coarse = {"column", "row"} <= set(feature_names)
        names = [name for name in feature_names if not (is_coarse and name in ("x", "y"))]
        axes = [index for index, name in enumerate(names) if name in ("x", "y", "column", "row")]
        return cls(tuple(map(feature_names.index, names)), tuple(axes or range(len(names))), slots)

    @property
    def place_size(self) -> int:
        return len(self.features) or _HASH_BYTES

    @property
    def size(self) -> int:
        return self.place_size + self.slots * (1 + self.place_size)

    def place(self, key: int, features: Sequence[int]) -> Place:
        return tuple(int(features[index]) for index in self.features) or tuple(
            key.to_bytes(8)[1 : 1 + _HASH_BYTES]
        )

    def write(self, vector: NDArray[np.float32], here: Place, ahead: Sequence[Waypoint]) -> None:
        values = [*here]
        for waypoint in ahead[: self.slots]:
            values += [1, *waypoint.place]
        vector[-self.size :] = values + [0] * (self.size - len(values))
