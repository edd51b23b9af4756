"""Cells from a plain function."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from goexplore.errors import InvalidInputError
from goexplore.options import Options
from goexplore.representations.base import Representation
from goexplore.simulators import Simulator
from goexplore.simulators.values import pack_values

Function = TypeVar("Function", bound=Callable[..., Any])

DEFAULT_CELLS: dict[str, str] = {}
"""The cell function that an environment gets unless another is asked for, by the environment's name."""

_ARGUMENTS: dict[str, Callable[[Any], Any]] = {
    "env": lambda simulator: simulator.env.unwrapped,
    "ram": lambda simulator: simulator.ram(),
}


def cell_function(name: str, default_for: str | None = None) -> Callable[[Function], Function]:
    """Make a function available as `--cells NAME`, and as the default for the environment `default_for`.

    A parameter called `env` gets the Gymnasium environment, `ram` gets the Atari's memory, and any
    other gets the observation. States for which the function returns equal values share a cell; None
    ends the rollout. If it returns a dict, the whole numbers in it become the cell's features.
    """

    def register(function: Function) -> Function:
        attributes = {"name": name, "function": staticmethod(function), "__doc__": function.__doc__}
        type(name, (FunctionCells,), attributes)  # a named representation registers itself
        if default_for:
            DEFAULT_CELLS[default_for] = name
        return function

    return register


class FunctionCells(Representation):
    function: Callable[..., Any]

    def __init__(self, simulator: Simulator, options: Options) -> None:
        super().__init__(simulator, options)
        self._readers = [
            _ARGUMENTS.get(name, lambda simulator: simulator.observation())
            for name, parameter in inspect.signature(self.function).parameters.items()
            if parameter.default is parameter.empty
        ]
        start = self._cell()
        if start is None:
            raise InvalidInputError(f"The cell function {self.name!r} returns None for the first state.")
        if isinstance(start, Mapping):
            self.feature_names = [str(name) for name, value in start.items() if isinstance(value, int)]

    def _cell(self) -> Any:
        return _plain(self.function(*(read(self.simulator) for read in self._readers)))

    def key(self) -> bytes | None:
        cell = self._cell()
        return None if cell is None else pack_values(cell)

    def features(self) -> Sequence[int]:
        cell = self._cell() if self.feature_names else None
        return [int(cell.get(name) or 0) if cell else 0 for name in self.feature_names]


def _plain(value: Any) -> Any:
    """One form for values that compare equal, such as 3, 3.0 and `np.int64(3)`."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    if isinstance(value, list | tuple):
        return tuple(_plain(item) for item in value)
    if isinstance(value, set | frozenset):
        return frozenset(_plain(item) for item in value)
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    return value
