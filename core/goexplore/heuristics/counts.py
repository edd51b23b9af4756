"""Three shapes that turn a count into a bonus."""

from math import log
from typing import Literal

import numpy as np

from goexplore.cells import Cells
from goexplore.heuristics.base import Weights
from goexplore.heuristics.bonus import BonusHeuristic, Rule, RuleOptions

COUNT_OFFSET = 0.01
"""Keeps the bonus of a count of zero finite, as in Bellemare et al. 2016."""


class CountOptions(RuleOptions):
    count: Literal["seen", "chosen", "visits", "steps"] = "seen"
    """The counter that stands for N. Rollouts under way are added to it."""


class CountUcbOptions(CountOptions):
    rule: Rule = "additive"
    """Under the other rules sqrt(2 ln t) cancels, which leaves mbie-eb."""


class _Count(BonusHeuristic):
    family = "Counts"
    Options = CountOptions

    def counts(self, cells: Cells) -> Weights:
        counts: Weights = (cells.column(self.options.count) + cells.pending).astype(np.float32)
        return counts

    def parts(self, cells: Cells) -> dict[str, Weights]:
        return {"count": self.counts(cells)} | super().parts(cells)


class CountUcb(_Count):
    """Mean payoff + sqrt(2 ln t / N), so a neglected cell's bonus grows."""

    name = "count-ucb"
    paper = "Auer et al. 2002, Finite-time Analysis of the Multiarmed Bandit Problem"
    Options = CountUcbOptions

    def bonus(self, cells: Cells) -> Weights:
        counts = self.counts(cells)
        pulls = max(float(counts.sum()), 2)
        bonus: Weights = np.sqrt(2 * log(pulls) / (counts + COUNT_OFFSET))
        return bonus


class MbieEb(_Count):
    """1 / sqrt(N)."""

    name = "mbie-eb"
    paper = "Strehl and Littman 2008, An analysis of model-based Interval Estimation"

    def bonus(self, cells: Cells) -> Weights:
        return (self.counts(cells) + COUNT_OFFSET) ** -0.5


class Beb(_Count):
    """1 / (1 + N)."""

    name = "beb"
    paper = "Kolter and Ng 2009, Near-Bayesian Exploration in Polynomial Time"

    def bonus(self, cells: Cells) -> Weights:
        return 1 / (1 + self.counts(cells))
