"""Each cell as a bandit's arm. A pull is a rollout, and it wins if it adds or improves a cell."""

import heapq
from abc import abstractmethod
from math import log
from typing import Any

import numpy as np
from pydantic import Field
from scipy.special import betaincinv

from goexplore.cells import Cells, Ids
from goexplore.heuristics.base import Choice, Heuristic, Weights
from goexplore.heuristics.records import Groups, Records
from goexplore.options import Options

_THOMPSON_TRIALS = 200


class Prior(Options):
    prior_wins: float = Field(1.0, ge=0.01, le=1e6)
    """Imagined wins that every cell starts with."""
    prior_losses: float = Field(1.0, ge=0.01, le=1e6)
    """Imagined losses. More of them make an untried cell less tempting."""


class _Bandit(Heuristic):
    family = "Bandits"
    Options = Prior

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self._records = Records()

    def update(self, cells: Cells, changed: Ids) -> None:
        self._records.update(cells, changed)

    def posterior(self, wins: Any, pulls: Any) -> tuple[Any, Any]:
        """The two parameters of the Beta distribution over a cell's chance to win."""
        return wins + self.options.prior_wins, pulls - wins + self.options.prior_losses

    def mean(self, wins: Any, pulls: Any) -> Any:
        wins, losses = self.posterior(wins, pulls)
        return wins / (wins + losses)

    def parts(self, cells: Cells) -> dict[str, Weights]:
        groups = self._records.groups()
        return {"mean payoff": self._records.spread(self.mean(groups.wins, groups.pulls), cells)}


class _IndexBandit(_Bandit):
    """Pulls the arm with the highest index, counts that pull, and looks again."""

    @abstractmethod
    def index(self, wins: Any, pulls: Any, total: int) -> Any:
        """For arrays or single numbers. `total` is the pulls of all arms."""

    def _indices(self, groups: Groups) -> tuple[Weights, int]:
        total = max(int(groups.pulls @ groups.sizes), 2)
        return self.index(groups.wins, groups.pulls, total), total

    def parts(self, cells: Cells) -> dict[str, Weights]:
        indices, _ = self._indices(self._records.groups())
        return super().parts(cells) | {"index": self._records.spread(indices.astype(float), cells)}

    def weights(self, cells: Cells) -> Weights:
        indices, _ = self._indices(self._records.groups())
        return self._records.spread((indices == indices.max(initial=0)).astype(float), cells)

    def choose(self, cells: Cells, count: int, rng: np.random.Generator) -> Choice:
        groups = self._records.groups()
        indices, total = self._indices(groups)
        # Equal indices are ordered so that each of their cells is as likely to come first.
        ties = rng.exponential(1 / groups.sizes)
        heap = [(-indices[group], ties[group], group, 0) for group in np.lexsort((ties, -indices))[:count]]
        picks: list[int] = []
        while len(picks) < count:
            _, tie, group, rounds = heapq.heappop(heap)
            picks += [group] * min(groups.sizes[group], count - len(picks))
            lower = self.index(groups.wins[group], groups.pulls[group] + rounds + 1, total)
            heapq.heappush(heap, (-lower, tie, group, rounds + 1))
        return Choice(self._records.members(groups.numbers[picks], rng))


class EpsilonGreedyOptions(Prior):
    epsilon: float = Field(0.1, ge=0, le=1)
    """The chance of choosing any cell instead of the best."""


class EpsilonGreedy(_IndexBandit):
    """The best mean payoff, or with chance epsilon any cell."""

    name = "epsilon-greedy"
    paper = "Sutton and Barto 2018, Reinforcement Learning: An Introduction"
    Options = EpsilonGreedyOptions

    def index(self, wins: Any, pulls: Any, total: int) -> Any:
        return self.mean(wins, pulls)

    def weights(self, cells: Cells) -> Weights:
        best, anywhere, epsilon = super().weights(cells), cells.selectable, self.options.epsilon
        weights: Weights = (1 - epsilon) * best / max(best.sum(), 1) + epsilon * anywhere / max(
            anywhere.sum(), 1
        )
        return weights

    def choose(self, cells: Cells, count: int, rng: np.random.Generator) -> Choice:
        is_random = rng.random(count) < self.options.epsilon
        ids = rng.choice(np.flatnonzero(cells.selectable), count)
        ids[~is_random] = super().choose(cells, int((~is_random).sum()), rng).ids
        return Choice(ids)


class UcbOptions(Prior):
    c: float = Field(1.0, ge=0, le=1e6)
    """The width of the confidence bound."""


class Ucb(_IndexBandit):
    """The highest mean payoff + c sqrt(2 ln t / n)."""

    name = "ucb"
    paper = "Auer et al. 2002, Finite-time Analysis of the Multiarmed Bandit Problem"
    Options = UcbOptions

    def index(self, wins: Any, pulls: Any, total: int) -> Any:
        # The prior's pulls count, or an archive with more cells than pulls would only try untried ones.
        with_prior = sum(self.posterior(wins, pulls))
        return self.mean(wins, pulls) + self.options.c * np.sqrt(2 * log(total) / with_prior)


class BayesUcb(_IndexBandit):
    """The highest 1 - 1/t quantile of the Beta posterior."""

    name = "bayes-ucb"
    paper = "Kaufmann et al. 2012, On Bayesian Upper Confidence Bounds for Bandit Problems"

    def index(self, wins: Any, pulls: Any, total: int) -> Any:
        return betaincinv(*self.posterior(wins, pulls), 1 - 1 / total)


class Thompson(_Bandit):
    """One draw from each cell's Beta posterior; the highest draws win."""

    name = "thompson"
    paper = "Russo et al. 2017, A Tutorial on Thompson Sampling"

    # The highest of m uniform draws is U^(1/m), so a group's best draw costs the same at any size.

    def weights(self, cells: Cells) -> Weights:
        """The chance of the highest draw, estimated by simulation."""
        groups = self._records.groups()
        quantiles = np.random.default_rng(0).random((_THOMPSON_TRIALS, len(groups.sizes))) ** (
            1 / groups.sizes
        )
        draws = betaincinv(*self.posterior(groups.wins, groups.pulls), quantiles)
        won = (draws == draws.max(axis=1, keepdims=True, initial=0)).mean(axis=0)
        return self._records.spread(won / groups.sizes, cells)

    def choose(self, cells: Cells, count: int, rng: np.random.Generator) -> Choice:
        groups = self._records.groups()
        # A small archive is drawn from several times, or the highest draws would be all of it.
        at_once = max(1, int(groups.sizes.sum()) // 20)
        picks: list[int] = []
        while len(picks) < count:
            picks += self._highest_draws(groups, min(at_once, count - len(picks)), rng)
        return Choice(self._records.members(groups.numbers[picks], rng))

    def _highest_draws(self, groups: Groups, count: int, rng: np.random.Generator) -> list[int]:
        wins, losses = self.posterior(groups.wins, groups.pulls)
        left = groups.sizes.copy()
        quantiles = rng.random(len(left)) ** (1 / left)
        draws = betaincinv(wins, losses, quantiles)
        picks = []
        for _ in range(count):
            group = int(draws.argmax())
            picks.append(group)
            left[group] -= 1
            if left[group]:
                quantiles[group] *= rng.random() ** (1 / left[group])
                draws[group] = betaincinv(wins[group], losses[group], quantiles[group])
            else:
                draws[group] = -1
        return picks
