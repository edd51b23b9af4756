"""From one bonus per cell to a choice of cells."""

from abc import abstractmethod
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from goexplore.cells import Cells, Ids
from goexplore.heuristics.base import Choice, Heuristic, Weights
from goexplore.heuristics.sampling import WeightTable
from goexplore.options import Options

Rule = Literal["proportional", "rank", "additive"]


class RuleOptions(Options):
    rule: Rule = "proportional"
    """Draw in proportion to the bonus, or to 1/rank, or take the highest mean payoff + beta x bonus."""
    temperature: float = Field(1.0, ge=0.1, le=100)
    """Proportional and rank weights are raised to 1/temperature, so lower is greedier."""
    beta: float = Field(1.0, ge=0, le=1e6)
    """The bonus's scale under the additive rule. It cancels under the others."""
    uniform_share: float = Field(0.05, ge=0, le=1)
    """The share of draws that ignore the bonus, so that no cell is lost for good."""


def mean_payoff(cells: Cells) -> Weights:
    """The share of a cell's rollouts that found something, after one imagined win and one loss."""
    pulls = (cells.chosen + cells.pending).astype(np.float32)
    return (cells.wins.astype(np.float32) + 1) / (pulls + 2)


class BonusHeuristic(Heuristic):
    """Chooses by a bonus, under any of the three rules."""

    Options: ClassVar[type[Options]] = RuleOptions

    @abstractmethod
    def bonus(self, cells: Cells) -> Weights:
        """How much each cell is worth exploring from: finite and not negative."""

    def parts(self, cells: Cells) -> dict[str, Weights]:
        payoff = {"mean payoff": mean_payoff(cells)} if self.options.rule == "additive" else {}
        return {"bonus": self.bonus(cells)} | payoff

    def weights(self, cells: Cells) -> Weights:
        ids, values = self._candidates(cells)
        weights = np.zeros(len(cells))
        if len(ids):
            if self.options.rule == "proportional":
                chances = self._sharpened(values).astype(float)
            elif self.options.rule == "rank":
                chances = self._rank_chances(values)
            else:
                chances = (values == values.max()).astype(float)
            share = self.options.uniform_share
            weights[ids] = (1 - share) * chances / chances.sum() + share / len(ids)
        return weights

    def choose(self, cells: Cells, count: int, rng: np.random.Generator) -> Choice:
        ids, values = self._candidates(cells)
        guided = rng.binomial(count, 1 - self.options.uniform_share)
        if self.options.rule == "proportional":
            table = WeightTable()
            table.set_all(self._sharpened(values))
            picks = table.draw(guided, rng)
        elif self.options.rule == "rank":
            picks = self._draw_by_rank(values, guided, rng)
        else:
            picks = _highest(values, guided, rng)
        picks = np.concatenate([picks, rng.integers(len(ids), size=count - guided)])
        return Choice(ids[rng.permutation(picks)])

    def _candidates(self, cells: Cells) -> tuple[Ids, Weights]:
        """The selectable cells, and the values that the rule compares."""
        values = self.bonus(cells)
        if self.options.rule == "additive":
            values = mean_payoff(cells) + self.options.beta * values
        return np.flatnonzero(cells.selectable), values[cells.selectable]

    def _sharpened(self, values: Weights) -> Weights:
        highest = values.max()
        if highest == 0:
            return np.ones_like(values)
        sharpened: Weights = (values / highest) ** (1 / self.options.temperature)
        return sharpened

    def _rank_table(self, count: int) -> Weights:
        """The weight of each place, from the lowest value to the highest."""
        exponent: float = -1 / self.options.temperature
        return np.arange(count, 0, -1, dtype=np.float32) ** exponent

    def _rank_chances(self, values: Weights) -> Weights:
        _, level, ties = np.unique(values, return_inverse=True, return_counts=True)
        totals = np.add.reduceat(self._rank_table(len(values)).astype(float), ties.cumsum() - ties)
        chances: Weights = (totals / ties)[level]
        return chances

    def _draw_by_rank(self, values: Weights, count: int, rng: np.random.Generator) -> Ids:
        # Floats that are not negative sort like their bits, so one fast integer sort carries the positions.
        order = values.astype(np.float32).view(np.int32).astype(np.int64) << 32
        order |= np.arange(len(values))
        order.sort()
        places = WeightTable()
        places.set_all(self._rank_table(len(values)))
        levels = order[places.draw(count, rng)] >> 32
        any_tie = rng.integers(order.searchsorted(levels << 32), order.searchsorted(levels + 1 << 32))
        picks: Ids = order[any_tie] & 0xFFFFFFFF
        return picks


def _highest(values: Weights, count: int, rng: np.random.Generator) -> Ids:
    """Positions of the `count` highest values, with random ties, starting again if there are too few."""
    distinct = min(max(count, 1), len(values))
    threshold = np.sort(values)[-distinct]
    above = np.flatnonzero(values > threshold)
    ties = rng.choice(np.flatnonzero(values == threshold), distinct - len(above), replace=False)
    best = np.concatenate([above, ties])
    return np.resize(best[np.argsort(-values[best], kind="stable")], count)
