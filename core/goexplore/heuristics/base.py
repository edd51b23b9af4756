"""The interface of a heuristic."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goexplore.cells import Cells, Ids
from goexplore.heuristics.sampling import WeightTable
from goexplore.options import Options
from goexplore.protocol import Outcome
from goexplore.registry import Registry

Weights = NDArray[np.floating[Any]]


class Choice(NamedTuple):
    ids: Ids
    arms: Sequence[int] | None = None
    """A tag for each chosen cell, which comes back in its rollout's outcome."""


class Heuristic(ABC):
    """Chooses cells. A subclass that sets `name` can be chosen with `--heuristic`.

    It runs in the service, one call at a time, and starts afresh when the service restarts.
    """

    name: ClassVar[str]
    paper: ClassVar[str] = ""
    Options: ClassVar[type[Options]] = Options
    resets_counters: ClassVar[Literal["when improved", "when score rises", "never"]] = "when improved"

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            HEURISTICS.register(cls.name, cls)

    def __init__(self, options: Any) -> None:
        self.options = options

    @abstractmethod
    def weights(self, cells: Cells) -> Weights:
        """Each cell's relative chance of being chosen: finite and not negative."""

    def parts(self, cells: Cells) -> dict[str, Weights]:
        """Named terms that explain the weights."""
        return {}

    def choose(self, cells: Cells, count: int, rng: np.random.Generator) -> Choice:
        """Draw `count` selectable cells, repeats allowed."""
        table = WeightTable()
        table.set_all(self.weights(cells) * cells.selectable)
        return Choice(table.sample(count, rng, cells))

    def update(self, cells: Cells, changed: Ids) -> None:  # noqa: B027
        """Called with every id at the start, then whenever some cells' columns have changed."""

    def observe(self, cells: Cells, starts: Ids, outcomes: Sequence[Outcome]) -> None:  # noqa: B027
        """Called after `update` with each report's rollouts and the cells that they started from."""

    @property
    def wants_experience(self) -> bool:
        """Whether workers should send what they saw, for a learned bonus."""
        return False


HEURISTICS = Registry[Heuristic](
    "heuristic",
    "goexplore.heuristics",
    {"go-explore": "goexplore.heuristics.paper:GoExplore"},
)


def make_heuristic(name: str, options: Mapping[str, Any]) -> Heuristic:
    heuristic = HEURISTICS[name]
    return heuristic(heuristic.Options.parse(options))
