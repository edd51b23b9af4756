"""Heuristics that move away from where workers just were. Bonuses: `goexplore_explore.bonuses`."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from goexplore.cells import Cells, Ids
from goexplore.heuristics.base import Choice, Weights
from goexplore.heuristics.learned import LearnedHeuristic, NetworkOptions, optimistic
from goexplore.protocol import Outcome


class EpochOptions(NetworkOptions):
    epoch: int = Field(5000, ge=1, le=20_000)
    """Visited states after which the memory is cleared. An epoch stands in for the paper's episode."""


class NguOptions(EpochOptions):
    neighbours: int = Field(10, ge=1, le=100)
    """The nearest memories that a cell is compared with."""


class Ngu(LearnedHeuristic):
    """Distance from recent states in controllable features, raised by lifelong RND novelty."""

    name = "ngu"
    family = "Episodic memory"
    paper = "Badia et al. 2020, Never Give Up"
    Options = NguOptions
    learner = "goexplore_explore.bonuses.ngu:Ngu"


class EpisodicCuriosityOptions(EpochOptions):
    near: int = Field(5, ge=1, le=100)
    """States this many steps apart count as reachable; those five times further apart do not."""


class EpisodicCuriosity(LearnedHeuristic):
    """The chance that a cell cannot be reached in a few steps from any recent state."""

    name = "episodic-curiosity"
    family = "Episodic memory"
    paper = "Savinov et al. 2019, Episodic Curiosity through Reachability"
    Options = EpisodicCuriosityOptions
    learner = "goexplore_explore.bonuses.reachability:EpisodicCuriosity"


class SlidingWindowUcb:
    """Agent57's meta-controller: a bandit that only remembers its latest payoffs."""

    def __init__(self, arms: int, window: int, epsilon: float) -> None:
        self._arms = arms
        self._epsilon = epsilon
        self._history: deque[tuple[int, float]] = deque(maxlen=window)

    def pay(self, arm: int, payoff: float) -> None:
        self._history.append((arm, payoff))

    def choose(self, rng: np.random.Generator) -> int:
        arms = np.array([arm for arm, _ in self._history], int)
        pulls = np.bincount(arms, minlength=self._arms)
        if not pulls.all():
            return int(rng.choice(np.flatnonzero(pulls == 0)))
        if rng.random() < self._epsilon:
            return int(rng.integers(self._arms))
        totals = np.bincount(arms, [payoff for _, payoff in self._history])
        return int(np.argmax(totals / pulls + 1 / np.sqrt(pulls)))


class Agent57Options(NguOptions):
    gamma: float = Field(0.9, ge=0, lt=1)
    """The discount of both values, for each step."""
    arms: int = Field(32, ge=2, le=256)
    """Weights of the intrinsic value that the meta-controller chooses from."""
    highest_beta: float = Field(0.3, gt=0, le=1000)
    """The last arm's weight. The first arm's is 0."""
    window: int = Field(160, ge=2, le=10_000)
    """Leases that the meta-controller remembers."""
    epsilon: float = Field(0.5, ge=0, le=1)
    """The meta-controller's chance of a random arm."""


class Agent57(LearnedHeuristic):
    """Extrinsic value + beta x NGU's intrinsic value, with beta chosen by a sliding-window bandit."""

    name = "agent57"
    family = "Episodic memory"
    paper = "Badia et al. 2020, Agent57: Outperforming the Atari Human Benchmark"
    Options = Agent57Options
    learner = "goexplore_explore.bonuses.agent57:Agent57"
    suffixes = ("", ".extrinsic")

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self._controller = SlidingWindowUcb(options.arms, options.window, options.epsilon)
        self._betas = options.highest_beta / (1 + np.exp(-np.linspace(-10, 10, options.arms)))
        self._betas[[0, -1]] = 0, options.highest_beta
        self.arm = options.arms - 1

    def learned(self, cells: Cells) -> Weights:
        extrinsic = optimistic(cells.bonus(f"{self.name}.extrinsic"))
        return extrinsic + float(self._betas[self.arm]) * super().learned(cells)

    def parts(self, cells: Cells) -> dict[str, Weights]:
        parts = super().parts(cells)
        return {
            "extrinsic value": cells.bonus(f"{self.name}.extrinsic"),
            "intrinsic value": parts.pop("learned"),
            "beta": np.full(len(cells), self._betas[self.arm]),
        } | parts

    def choose(self, cells: Cells, count: int, rng: np.random.Generator) -> Choice:
        self.arm = self._controller.choose(rng)
        return Choice(super().choose(cells, count, rng).ids, [self.arm + 1] * count)  # 0 means no arm

    def observe(self, cells: Cells, starts: Ids, outcomes: Sequence[Outcome]) -> None:
        wins = defaultdict(list)
        for outcome in outcomes:
            if 1 <= outcome.arm <= self.options.arms:
                wins[outcome.arm - 1].append(outcome.new + outcome.improved > 0)
        for arm, results in wins.items():
            self._controller.pay(arm, float(np.mean(results)))
