"""What it means to keep up with a demo. Only scores are compared, never states or actions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from goexplore.training_settings import CurriculumSettings
from goexplore_robustify.pool import Step

ROUNDING = 1e-6


class Course:
    """A demo's scores by position, cut into segments that each end at a goal."""

    def __init__(
        self,
        scores: NDArray[np.float64],
        settings: CurriculumSettings,
        ends_at_time_limit: bool = False,
        is_detour: NDArray[np.bool_] | None = None,
    ) -> None:
        self.scores = scores
        self._ends_at_time_limit = ends_at_time_limit
        self.length = len(scores) - 1
        self.rewards = np.diff(scores)
        self._settings = settings
        self._penalties = np.concatenate([[0], np.cumsum(np.maximum(-self.rewards, 0))])
        self.goals = self._choose_goals()
        self.is_direct = np.ones(self.length, np.bool_) if is_detour is None else ~is_detour
        """Whether a position lies off the demo's loops. The first of each segment always counts."""
        self.is_direct[[0, *self.goals[:-1]]] = True

    def _choose_goals(self) -> list[int]:
        """Records of the score, no closer than a window, thinned to be about evenly spread."""
        records = np.flatnonzero(self.scores[1:] > np.maximum.accumulate(self.scores)[:-1]) + 1
        gap = max(self._settings.window, self.length / (2 * self._settings.segments))
        goals = [self.length]
        for position in records[::-1].tolist():
            if gap <= position <= goals[0] - gap:
                goals.insert(0, position)
        while len(goals) > self._settings.segments:
            edges = np.array([0, *goals])
            del goals[int(np.argmin(edges[2:] - edges[:-2]))]
        return goals

    def tolerance(self, start: int, position: int) -> float:
        """How far an episode that began at `start` may trail the demo's score at `position`."""
        penalties = self._penalties[position] - self._penalties[start]
        # Where the last reward pays for speed, as in MiniGrid, no noisy episode could equal it.
        closing = max(self.rewards[-1], 0) if position == self.length else 0
        return float(self._settings.allowed_deficit + self._settings.slack * (penalties + closing) + ROUNDING)

    def reaches(self, goal: int, start: int, score: float, step: Step) -> bool:
        """Whether a step that led to `score` matches the demo at `goal`.

        A high score alone proves nothing where rewards are negative, since every episode begins
        above the demo's final score. So the step must also do what the demo's did: earn, or finish.
        """
        finishes = step.terminated or (step.truncated and self._ends_at_time_limit)
        decisive = step.reward > 0 if self.rewards[goal - 1] > 0 else finishes
        return decisive and bool(score >= self.scores[goal] - self.tolerance(start, goal))

    def lags(self, start: int, clock: int, played: int, score: float) -> bool:
        """Whether an episode that should be at position `clock` has fallen too far behind."""
        allowed = self._settings.allowed_lag + int(self._settings.lag_growth * played)
        if clock - allowed >= self.length:
            return True
        lowest = self.scores[max(0, clock - allowed) : clock + allowed + 1].min()
        return bool(score < lowest - self.tolerance(start, min(clock + allowed, self.length)))


@dataclass(frozen=True)
class RewardScale:
    """Brings any game's rewards to one size, without the loss of clipping."""

    power: float
    factor: float = 1.0
    failure: float = 0.0
    """Paid when a lag or a lost life ends an episode, so that giving up never saves penalties."""

    @classmethod
    def fit(cls, courses: Sequence[Course], settings: CurriculumSettings, discount: float) -> "RewardScale":
        unscaled = cls(settings.reward_power)
        returns = np.concatenate([unscaled.returns(course, discount) for course in courses])
        factor = settings.mean_return / (float(np.abs(returns).mean()) or 1.0)
        return cls(settings.reward_power, factor, factor * min(0.0, float(returns.min())))

    def __call__(self, reward: float) -> float:
        return float(self.factor * abs(reward) ** self.power * (1 if reward > 0 else -1))

    def returns(self, course: Course, discount: float) -> NDArray[np.float32]:
        """The demo's discounted, scaled return from each position that has an action."""
        returns = np.zeros(course.length, np.float32)
        later = 0.0
        for position in reversed(range(course.length)):
            returns[position] = later = self(course.rewards[position]) + discount * later
        return returns
