"""The interface of a heuristic."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goexplore.cells import Cells, Ids
from goexplore.environment import Traits
from goexplore.heuristics.sampling import WeightTable, normalised
from goexplore.options import Options
from goexplore.protocol import Outcome
from goexplore.registry import Registry

Weights = NDArray[np.floating[Any]]


class Choice(NamedTuple):
    ids: Ids
    arms: Sequence[int] | None = None
    """A tag for each chosen cell, which comes back in its rollout's outcome."""


class BonusRecipe(NamedTuple):
    """What the scorer worker needs in order to build a learned bonus."""

    name: str
    target: str | type
    """The class, or "module:Class" so that naming it imports nothing."""
    options: Options
    columns: tuple[str, ...]
    """What it may post, as read by `Cells.bonus`."""


class Heuristic(ABC):
    """Chooses cells. A subclass that sets `name` can be chosen with `--heuristic`.

    It runs in the service, one call at a time, and starts afresh when the service restarts.
    """

    name: ClassVar[str]
    family: ClassVar[str] = "Baselines"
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

    def probabilities(self, cells: Cells) -> Weights:
        """Each cell's chance of being the next one drawn."""
        return normalised(self.weights(cells), cells)

    def choose(self, cells: Cells, count: int, rng: np.random.Generator) -> Choice:
        """Draw `count` selectable cells, repeats allowed."""
        table = WeightTable()
        table.set_all(self.weights(cells) * cells.selectable)
        return Choice(table.sample(count, rng, cells))

    def update(self, cells: Cells, changed: Ids) -> None:  # noqa: B027
        """Called with every id at the start, then whenever some cells' columns have changed."""

    def observe(self, cells: Cells, starts: Ids, outcomes: Sequence[Outcome]) -> None:  # noqa: B027
        """Called after `update` with each report's rollouts and the cells that they started from."""

    def check(self, traits: Traits) -> None:  # noqa: B027
        """Raise an `InvalidInputError` if this heuristic cannot work in such an environment."""

    @property
    def bonuses(self) -> list[BonusRecipe]:
        """The bonuses that the scorer worker should learn."""
        return []

    @property
    def wants_experience(self) -> bool:
        """Whether workers should send what they saw, for a learned bonus."""
        return bool(self.bonuses)

    @classmethod
    def summary(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]


class _Heuristics(Registry[Heuristic]):
    """Also reads mixes of registered names, such as "go-explore:3+rnd"."""

    def canonical(self, name: str) -> str:
        return self[name].name if _is_mix(name) else super().canonical(name)

    def __getitem__(self, name: str) -> type[Heuristic]:
        if _is_mix(name):
            mix: type[Heuristic] = resolve_name("goexplore.heuristics.mix:define_mix")(name)
            return mix
        return super().__getitem__(name)


def _is_mix(name: str) -> bool:
    return "+" in name or ":" in name


HEURISTICS = _Heuristics(
    "heuristic",
    "goexplore.heuristics",
    {
        "adaptive": "goexplore.heuristics.adaptive:Adaptive",
        "go-explore": "goexplore.heuristics.paper:GoExplore",
        "uniform": "goexplore.heuristics.uniform:Uniform",
        "epsilon-greedy": "goexplore.heuristics.bandits:EpsilonGreedy",
        "ucb": "goexplore.heuristics.bandits:Ucb",
        "bayes-ucb": "goexplore.heuristics.bandits:BayesUcb",
        "thompson": "goexplore.heuristics.bandits:Thompson",
        "count-ucb": "goexplore.heuristics.counts:CountUcb",
        "mbie-eb": "goexplore.heuristics.counts:MbieEb",
        "beb": "goexplore.heuristics.counts:Beb",
        "cts": "goexplore.heuristics.novelty:Cts",
        "pixelcnn": "goexplore.heuristics.novelty:PixelCnn",
        "gmm": "goexplore.heuristics.novelty:Gmm",
        "simhash": "goexplore.heuristics.novelty:SimHash",
        "ae-hash": "goexplore.heuristics.novelty:AeHash",
        "forward-dynamics": "goexplore.heuristics.prediction:ForwardDynamics",
        "deep-predictive": "goexplore.heuristics.prediction:DeepPredictive",
        "iac": "goexplore.heuristics.prediction:Iac",
        "icm": "goexplore.heuristics.prediction:Icm",
        "vime": "goexplore.heuristics.prediction:Vime",
        "disagreement": "goexplore.heuristics.prediction:Disagreement",
        "physical-properties": "goexplore.heuristics.prediction:PhysicalProperties",
        "dora": "goexplore.heuristics.novelty:Dora",
        "rnd": "goexplore.heuristics.novelty:Rnd",
        "ngu": "goexplore.heuristics.episodic:Ngu",
        "agent57": "goexplore.heuristics.episodic:Agent57",
        "episodic-curiosity": "goexplore.heuristics.episodic:EpisodicCuriosity",
    },
)


def make_heuristic(name: str, options: Mapping[str, Any]) -> Heuristic:
    heuristic = HEURISTICS[name]
    return heuristic(heuristic.Options.parse(options))
