"""What explore workers saw, recorded for the scorer."""

from collections.abc import Iterator
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import cv2
import msgspec
import numpy as np
import zstandard
from gymnasium import Space, spaces
from numpy.typing import NDArray

from goexplore import protocol
from goexplore.environment import Action, ActionSpace
from goexplore.errors import InvalidInputError
from goexplore.simulators import Simulator

if TYPE_CHECKING:
    from goexplore.simulators.gymnasium import GymnasiumSimulator

PICTURE_SHAPE = (42, 40)
"""An Atari screen shrinks to this by whole factors, three times as fast as to the papers' 42x42."""
MAX_VECTOR_LENGTH = 2048
ENDED = 0
"""The key after a step that ended the episode or a life."""
_MAX_UNPACKED_BYTES = 2**27
_LARGEST_VALUE = 1e6


class Recording(NamedTuple):
    """One rollout from the cell `start`. The arrays have a row for each step."""

    start: int
    actions: NDArray[Any]
    keys: NDArray[np.int64]
    finds: NDArray[np.bool_]
    """Whether the step added or improved a cell."""
    observations: NDArray[Any]
    """At the start, then after each step: small grey pictures as bytes, or vectors as float32."""


class _Experience(msgspec.Struct):
    starts: list[protocol.Key]
    lengths: list[protocol.Whole]
    actions: bytes
    keys: list[protocol.Key]
    finds: list[bool]
    shape: list[protocol.Whole]
    observations: bytes


class Recorder:
    """Collects one lease's rollouts. A restore is never recorded as a step."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._experience = _Experience([], [], b"", [], [], [], b"")
        self._actions: list[Action] = []
        self._observations: list[NDArray[Any]] = []

    def begin(self, start_key: int) -> None:
        """A rollout starts. The simulator stands at the cell, with its frame."""
        self._experience.starts.append(start_key)
        self._experience.lengths.append(0)
        self._observations.append(observe(self._simulator))

    def step(self, action: Action, reward: float, key: int | None, has_ended: bool) -> None:
        """A step was taken. `key` is None if the player is dying."""
        self._experience.lengths[-1] += 1
        self._experience.keys.append(ENDED if has_ended or key is None else key)
        self._experience.finds.append(False)
        self._actions.append(action)
        self._observations.append(observe(self._simulator))

    def mark_find(self) -> None:
        """The last step added or improved a cell."""
        self._experience.finds[-1] = True

    def to_bytes(self) -> bytes:
        if not self._actions:
            return b""
        experience = self._experience
        experience.actions = self._simulator.traits.actions.encode(self._actions)
        experience.shape = list(self._observations[0].shape)
        experience.observations = np.array(self._observations).tobytes()
        return zstandard.compress(protocol.encode(experience), level=1)


def observe(simulator: Simulator) -> NDArray[Any]:
    """The current observation, small enough to learn from on a CPU."""
    if simulator.traits.has_pictures:
        grey = simulator.grey()
        height, width = map(min, grey.shape, PICTURE_SHAPE)
        return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
    space = cast("GymnasiumSimulator", simulator).observation_space
    values: NDArray[np.float64] = np.concatenate([(), *_numbers(space, simulator.observation())])
    values = values[:: len(values) // (MAX_VECTOR_LENGTH + 1) + 1]
    return np.nan_to_num(values).clip(-_LARGEST_VALUE, _LARGEST_VALUE).astype("<f4")


def _numbers(space: Space[Any], value: Any) -> Iterator[Any]:
    """Categories become one-hot, or binary digits if there are very many. Text is left out."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for name, part in parts:
            yield from _numbers(part, value[name])
    elif isinstance(space, spaces.Discrete) and space.n > MAX_VECTOR_LENGTH // 2:
        yield int(value - space.start) >> np.arange(int(space.n).bit_length()) & 1
    elif isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        yield spaces.flatten(space, value)


def read_experience(data: bytes, action_space: ActionSpace) -> list[Recording]:
    """The rollouts in what `Recorder.to_bytes` returned."""
    try:
        if not 0 <= zstandard.frame_content_size(data) <= _MAX_UNPACKED_BYTES:
            raise ValueError("too large")
        experience = protocol.decode(zstandard.decompress(data), _Experience)
        action_space.check(experience.actions)
        actions = np.array(action_space.decode(experience.actions))
        keys, finds = np.array(experience.keys, np.int64), np.array(experience.finds, bool)
        if not len(actions) == len(keys) == len(finds) == sum(experience.lengths):
            raise ValueError("unequal lengths")
        observations = _read_observations(experience)
        recordings, end = [], 0
        for earlier, (start, length) in enumerate(zip(experience.starts, experience.lengths, strict=True)):
            steps, seen = slice(end, end + length), slice(end + earlier, end + earlier + length + 1)
            recordings.append(Recording(start, actions[steps], keys[steps], finds[steps], observations[seen]))
            end += length
        return [recording for recording in recordings if len(recording.keys)]
    except (ValueError, zstandard.ZstdError) as error:
        raise InvalidInputError(f"A report's experience is malformed ({error}).") from None


def _read_observations(experience: _Experience) -> NDArray[Any]:
    shape = experience.shape
    values = np.frombuffer(experience.observations, np.uint8 if len(shape) == 2 else "<f4")
    if len(shape) not in (1, 2) or not 0 < prod(shape) <= MAX_VECTOR_LENGTH or not np.isfinite(values).all():
        raise ValueError("bad observations")
    return values.reshape(len(experience.keys) + len(experience.starts), *shape)
