"""Gymnasium's action and observation spaces in our terms."""

import itertools
from collections.abc import Callable
from enum import EnumMeta
from math import prod
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from goexplore.environment import Action, ActionSpace, ContinuousActions, DiscreteActions
from goexplore.errors import InvalidInputError

MAX_DISCRETE_ACTIONS = 2**16
UNBOUNDED = 1e6
"""Environments often write "no limit" as the largest float."""
_MIN_PICTURE_SIDE = 16


def describe_actions(env: gymnasium.Env[Any, Any]) -> tuple[ActionSpace, Callable[[Action], Any]]:
    """The environment's actions, and a function from ours to its own."""
    space = env.action_space
    if isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating):
        low = np.where(space.low > -UNBOUNDED, space.low, np.minimum(space.high - 2, -1))
        high = np.where(space.high < UNBOUNDED, space.high, np.maximum(low + 2, 1))
        box = ContinuousActions(shape=space.shape, low=low.ravel().tolist(), high=high.ravel().tolist())
        # Stored actions are float32, so the environment must never see more digits than that.
        return box, lambda action: np.asarray(action, np.float32).astype(space.dtype).reshape(space.shape)

    ranges = _whole_number_ranges(space)
    if prod(map(len, ranges)) > MAX_DISCRETE_ACTIONS:
        raise InvalidInputError(f"The action space {space} has more than {MAX_DISCRETE_ACTIONS} actions.")
    if isinstance(space, spaces.Discrete):
        codes = list(ranges[0])
        named = getattr(env.unwrapped, "actions", None)
        names = {item.value: item.name for item in list[Any](named)} if isinstance(named, EnumMeta) else {}
        discrete = DiscreteActions(names=[names.get(code, str(code)) for code in codes], codes=codes)
        return discrete, codes.__getitem__

    choices = np.array(list(itertools.product(*ranges)), space.dtype).reshape(-1, *space.shape or ())
    discrete = DiscreteActions(names=[str(row) for row in choices.tolist()], codes=list(range(len(choices))))
    return discrete, lambda action: choices[action].copy()


def _whole_number_ranges(space: gymnasium.Space[Any]) -> list[range]:
    low, high = bounds(space) or (None, None)
    if low is None or high is None:
        raise InvalidInputError(
            f"The action space {space} is not supported: wrap the environment so that it takes "
            "Discrete, MultiDiscrete, MultiBinary or Box actions."
        )
    return [range(int(first), int(last) + 1) for first, last in zip(low, high, strict=True)]


def bounds(space: gymnasium.Space[Any]) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """The lowest and highest of each number in a space, or None if it is not an array of numbers."""
    if isinstance(space, spaces.Box):
        return space.low.ravel(), space.high.ravel()
    if isinstance(space, spaces.Discrete):
        return np.ravel(space.start), np.ravel(space.start + space.n - 1)
    if isinstance(space, spaces.MultiDiscrete):
        return space.start.ravel(), (space.start + space.nvec - 1).ravel()
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(prod(space.shape), int), np.ones(prod(space.shape), int)
    return None


def is_picture(space: gymnasium.Space[Any]) -> bool:
    """Whether observations are grey or RGB bytes, with the channels first or last."""
    if not isinstance(space, spaces.Box) or space.dtype != np.uint8:
        return False
    sides = list(space.shape)
    if len(sides) == 3 and (sides[-1] in (1, 3) or sides[0] in (1, 3)):
        sides.pop(-1 if sides[-1] in (1, 3) else 0)
    return len(sides) == 2 and min(sides) >= _MIN_PICTURE_SIDE


def to_rgb(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    pixels = np.atleast_3d(picture)
    if pixels.shape[-1] not in (1, 3):
        pixels = np.moveaxis(pixels, 0, -1)
    return np.broadcast_to(pixels, (*pixels.shape[:2], 3)).copy()
