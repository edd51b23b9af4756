"""What is known about an environment without loading it."""

from collections.abc import Sequence
from math import prod
from random import Random
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, JsonValue

from goexplore.errors import InvalidInputError

Action: TypeAlias = Any
"""A position in the action set, or an array for a continuous action."""


class DiscreteActions(BaseModel):
    kind: Literal["discrete"] = "discrete"
    names: list[str]
    codes: list[int]
    """What the environment itself calls each action: ALE action codes for Atari."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.min_scalar_type(len(self.codes) - 1).newbyteorder("<")

    def sample(self, random: Random) -> Action:
        return random.randrange(len(self.codes))

    def encode(self, actions: Sequence[Action] | NDArray[Any]) -> bytes:
        return np.asarray(actions, self.dtype).tobytes()

    def decode(self, data: bytes) -> list[Action]:
        actions: list[Action] = np.frombuffer(data, self.dtype).tolist()
        return actions

    @property
    def step_bytes(self) -> int:
        return self.dtype.itemsize

    def check(self, data: bytes) -> None:
        if len(data) % self.step_bytes or np.frombuffer(data, self.dtype).max(initial=0) >= len(self.codes):
            raise InvalidInputError(f"An action is outside this environment's {len(self.codes)} actions.")

    def export(self, data: bytes) -> list[JsonValue]:
        return [self.codes[action] for action in self.decode(data)]


class ContinuousActions(BaseModel):
    kind: Literal["continuous"] = "continuous"
    shape: tuple[int, ...]
    low: list[float]
    high: list[float]

    def sample(self, random: Random) -> Action:
        values = [random.uniform(low, high) for low, high in zip(self.low, self.high, strict=True)]
        return np.array(values, np.float32).reshape(self.shape)

    def encode(self, actions: Sequence[Action] | NDArray[Any]) -> bytes:
        return np.asarray(actions, "<f4").tobytes()

    def decode(self, data: bytes) -> list[Action]:
        return list(np.frombuffer(data, "<f4").reshape(-1, *self.shape).copy())

    @property
    def step_bytes(self) -> int:
        return 4 * prod(self.shape)

    def check(self, data: bytes) -> None:
        if len(data) % self.step_bytes == 0:
            values = np.frombuffer(data, "<f4").reshape(-1, len(self.low))
            if np.all((np.array(self.low, "<f4") <= values) & (values <= np.array(self.high, "<f4"))):
                return
        raise InvalidInputError("An action is outside this environment's action bounds.")

    def export(self, data: bytes) -> list[JsonValue]:
        return [action.tolist() for action in self.decode(data)]


ActionSpace: TypeAlias = DiscreteActions | ContinuousActions


class Environment(BaseModel, frozen=True):
    """Enough to make the same simulator on any machine."""

    family: Literal["atari", "gymnasium"]
    name: str
    """The ROM id or the Gymnasium id."""
    frame_skip: int = 1
    """Frames in one step."""
    seed: int = 0
    options: dict[str, JsonValue] = Field(default_factory=dict)


class Traits(BaseModel):
    """What a simulator says about itself."""

    actions: ActionSpace = Field(discriminator="kind")
    fingerprint: str
    """The library version and ROM. Snapshots pass only between simulators that agree on it."""
    has_pictures: bool
    """Whether observations are pictures. Only then do cells store their frame."""
    keeps_snapshots: bool = True
    """Whether cells store a snapshot. If not, returning to one replays its actions."""
    snapshot_marker: str = ""
    """Text that every snapshot of this environment contains."""
    snapshot_bytes: int | None = None
    """The exact size of every snapshot, if they all have one size."""
    setup_actions: list[int] = Field(default_factory=list)
    """Action codes that lead from a freshly loaded environment to the root."""

    def check_snapshot(self, snapshot: bytes) -> None:
        if self.snapshot_bytes not in (None, len(snapshot)) or self.snapshot_marker.encode() not in snapshot:
            raise InvalidInputError("A snapshot is damaged or belongs to another environment.")
