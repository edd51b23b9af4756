"""The selector's side of a bonus that the scorer worker learns."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from goexplore.cells import Cells, Ids
from goexplore.environment import Traits
from goexplore.errors import InvalidInputError
from goexplore.heuristics.base import BonusRecipe, Weights
from goexplore.heuristics.bonus import BonusHeuristic, Rule, RuleOptions
from goexplore.heuristics.sampling import grown
from goexplore.options import Options

MAX_ACTIONS = 1024
_OPTIMISM = 0.9
_QUANTILE_SAMPLE = 4096


class LearnedOptions(RuleOptions):
    rule: Rule = "rank"
    """Draw in proportion to the bonus, or to 1/rank, or take the highest mean payoff + beta x bonus."""
    memory_mb: int = Field(256, ge=1, le=65_536)
    """What the scorer may spend on cells' observations. Past it, those unseen for longest are forgotten."""


class NetworkOptions(LearnedOptions):
    learning_rate: float = Field(1e-3, gt=0, le=1)
    """Adam's step size."""
    train_ratio: float = Field(0.5, gt=0, le=100)
    """Training samples for each step of experience."""


class LearnedHeuristic(BonusHeuristic):
    """Chooses by the bonus that the class named in `learner` computes in the scorer worker."""

    Options: ClassVar[type[Options]] = LearnedOptions
    learner: ClassVar[str | type]
    """A `goexplore_explore.bonuses.Bonus`, or its "module:Class"."""
    suffixes: ClassVar[tuple[str, ...]] = ("",)
    """Those of the bonus's `columns`."""
    needs_pictures: ClassVar[bool] = False
    needs_discrete_actions: ClassVar[bool] = False

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self._last_bonus = np.zeros(0, np.float32)
        self._chosen_when_scored = np.zeros(0, np.int64)

    @property
    def bonuses(self) -> list[BonusRecipe]:
        columns = tuple(self.name + suffix for suffix in self.suffixes)
        return [BonusRecipe(self.name, self.learner, self.options, columns)]

    def check(self, traits: Traits) -> None:
        if self.needs_pictures and not traits.has_pictures:
            raise InvalidInputError(f"The heuristic {self.name!r} needs picture observations; try 'gmm'.")
        if self.needs_discrete_actions and traits.actions.kind != "discrete":
            raise InvalidInputError(
                f"The heuristic {self.name!r} needs discrete actions; try 'disagreement'."
            )
        if traits.actions.kind == "discrete" and len(traits.actions.codes) > MAX_ACTIONS:
            raise InvalidInputError(f"The heuristic {self.name!r} takes at most {MAX_ACTIONS} actions.")

    def update(self, cells: Cells, changed: Ids) -> None:
        self._last_bonus = grown(self._last_bonus, len(cells))
        self._chosen_when_scored = grown(self._chosen_when_scored, len(cells))
        subset = cells.subset(changed)
        bonus = np.nan_to_num(subset.bonus(self.name))
        is_fresh = bonus != self._last_bonus[changed]
        before = np.minimum(self._chosen_when_scored[changed], subset.chosen)  # counters can start again
        self._chosen_when_scored[changed] = np.where(is_fresh, subset.chosen, before)
        self._last_bonus[changed] = bonus

    def learned(self, cells: Cells) -> Weights:
        return optimistic(cells.bonus(self.name))

    def freshness(self, cells: Cells) -> Weights:
        """Falls with each choice that the bonus knows nothing of, so a slow or dead scorer leaves a count."""
        unheard = cells.chosen - self._chosen_when_scored[: len(cells)]
        unheard += cells.pending
        return 1 / np.sqrt(unheard.astype(np.float32) + 1)

    def bonus(self, cells: Cells) -> Weights:
        return self.learned(cells) * self.freshness(cells)

    def parts(self, cells: Cells) -> dict[str, Weights]:
        return {"learned": cells.bonus(self.name), "freshness": self.freshness(cells)} | super().parts(cells)


def optimistic(bonus: Weights) -> Weights:
    """`bonus` with a high quantile of the known values in place of the unknown ones."""
    sample = bonus[:: len(bonus) // _QUANTILE_SAMPLE + 1]
    known = sample[sample > 0]
    return np.where(np.isnan(bonus), np.quantile(known, _OPTIMISM) if len(known) else 1, bonus)
