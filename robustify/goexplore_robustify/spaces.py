"""What a policy sees and does, described well enough to act without the environment's spaces."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import cv2
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pydantic import BaseModel, Field, JsonValue

from goexplore.environment import Action, ActionSpace, ContinuousActions, DiscreteActions
from goexplore.errors import InvalidInputError
from goexplore.simulators import Simulator
from goexplore.simulators.gymnasium import GymnasiumSimulator
from goexplore.simulators.spaces import is_picture, to_rgb

HISTORY = 4
"""Pictures per observation. Four bytes make one int32, so stacking is a shift and an OR."""

# Exactly half an Atari screen, which OpenCV shrinks many times faster than to 84x84.
PICTURE_HEIGHT, PICTURE_WIDTH = 105, 80

Picture = NDArray[np.uint8]
Vector = NDArray[np.float32]
Path = tuple[str | int, ...]


class Part(BaseModel, frozen=True):
    """One leaf of an observation, and the keys that lead to it."""

    path: Path
    kind: Literal["picture", "one_hot", "values"]
    size: int
    start: int = 0

    def pick(self, observation: Any) -> Any:
        for key in self.path:
            observation = observation[key]
        return observation


class Spaces(BaseModel, frozen=True):
    """Observations become a picture and a vector, either of which may be empty."""

    parts: tuple[Part, ...]
    colour: bool = False
    extra_inputs: int = 0
    """Room at the end of the vector for inputs that are not observed, such as a goal."""
    actions: ActionSpace = Field(discriminator="kind")
    own_actions: list[JsonValue] = Field(default_factory=list)
    """What a stock Gymnasium environment takes for each discrete action."""

    @classmethod
    def of(cls, simulator: Simulator, colour: bool = False, extra_inputs: int = 0) -> "Spaces":
        actions = simulator.traits.actions
        indices = range(len(actions.codes) if isinstance(actions, DiscreteActions) else 0)
        if isinstance(simulator, GymnasiumSimulator):
            parts = tuple(_parts(simulator.observation_space, ()))
            if not parts:
                raise InvalidInputError(
                    f"A policy cannot read observations of {simulator.observation_space}."
                )
            own_actions = [np.asarray(simulator.own_action(index)).tolist() for index in indices]
        else:
            parts, own_actions = (Part(path=(), kind="picture", size=0),), list(indices)
        return cls(
            parts=parts, colour=colour, extra_inputs=extra_inputs, actions=actions, own_actions=own_actions
        )

    @property
    def continuous(self) -> bool:
        return isinstance(self.actions, ContinuousActions)

    @property
    def action_count(self) -> int:
        """The number of discrete actions, or the length of a continuous one."""
        return len(self.actions.low if isinstance(self.actions, ContinuousActions) else self.actions.codes)

    @property
    def action_shape(self) -> tuple[int, ...]:
        return (self.action_count,) if self.continuous else ()

    @property
    def picture_shape(self) -> tuple[int, int, int]:
        pictures = sum(part.kind == "picture" for part in self.parts)
        return PICTURE_HEIGHT, PICTURE_WIDTH, pictures * (3 if self.colour else 1)

    @property
    def vector_size(self) -> int:
        return sum(part.size for part in self.parts) + self.extra_inputs

    def encode(self, observation: Any) -> tuple[Picture, Vector]:
        """The observation as a small picture and a vector, whose extra inputs are left at zero."""
        pictures = []
        vector = np.zeros(self.vector_size, np.float32)
        offset = 0
        for part in self.parts:
            value = part.pick(observation)
            if part.kind == "picture":
                pictures.append(self._shrink(value))
            elif part.kind == "one_hot":
                vector[offset + int(value) - part.start] = 1
            else:
                vector[offset : offset + part.size] = np.ravel(value)
            offset += part.size
        if not pictures:
            return np.empty(self.picture_shape, np.uint8), vector
        return np.concatenate(pictures, axis=2), vector

    def _shrink(self, picture: Any) -> Picture:
        if picture.ndim == 3 and picture.shape[2] != 3:
            picture = to_rgb(picture)
        if picture.ndim == 3 and not self.colour:
            picture = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(picture, (PICTURE_WIDTH, PICTURE_HEIGHT), interpolation=cv2.INTER_AREA)
        if small.ndim == 2 and self.colour:
            small = cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)
        return np.asarray(small, np.uint8).reshape(PICTURE_HEIGHT, PICTURE_WIDTH, -1)

    def to_simulator(self, action: Any) -> Action:
        """A network's action as a simulator takes it. The network's continuous ones span -1 to 1."""
        if not isinstance(self.actions, ContinuousActions):
            return int(action)
        low, high = np.array(self.actions.low), np.array(self.actions.high)
        scaled = np.clip(low + (action + 1) / 2 * (high - low), low, high)
        return scaled.astype(np.float32).reshape(self.actions.shape)

    def from_simulator(self, actions: Sequence[Action]) -> NDArray[Any]:
        """The inverse of `to_simulator`, for a sequence of actions."""
        if not isinstance(self.actions, ContinuousActions):
            return np.asarray(actions, np.int64)
        low, high = np.array(self.actions.low), np.array(self.actions.high)
        flat = np.reshape(actions, (-1, self.action_count))
        return np.asarray(2 * (flat - low) / np.maximum(high - low, 1e-9) - 1, np.float32)


def pack_history(pictures: Sequence[Picture] | Picture) -> NDArray[np.int32]:
    """Up to HISTORY pictures, oldest first, as one int32 per pixel. Missing ones are black."""
    history = np.zeros(pictures[0].shape, np.int32)
    for picture in pictures[-HISTORY:]:
        history <<= 8
        history |= picture
    return history


def _parts(space: spaces.Space[Any], path: Path) -> Iterator[Part]:
    """The leaves that a network can read. Text, such as MiniGrid's mission, is left out."""
    if isinstance(space, spaces.Dict):
        for key, child in space.items():
            yield from _parts(child, (*path, key))
    elif isinstance(space, spaces.Tuple):
        for index, child in enumerate(space):
            yield from _parts(child, (*path, index))
    elif isinstance(space, spaces.Discrete):
        yield Part(path=path, kind="one_hot", size=int(space.n), start=int(space.start))
    elif is_picture(space):
        yield Part(path=path, kind="picture", size=0)
    elif isinstance(space, spaces.Box | spaces.MultiBinary | spaces.MultiDiscrete):
        yield Part(path=path, kind="values", size=int(np.prod(space.shape)))
