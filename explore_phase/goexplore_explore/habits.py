"""What a worker learns about a game as it plays: how to act in it, and how it kills."""

from math import inf
from random import Random

import numpy as np

from goexplore.merge import END_KEY
from goexplore.protocol import KNOWN_CELL
from goexplore_explore.rollouts import Rollout

REPEATS = (0.0, 0.75, 0.9, 0.97)
MIN_REPEAT_SHARE = 0.05
YIELD_MEMORY_STEPS = 20_000
FIRST_DOOMED_STEPS = 8
DOOMED_STEPS = (4, 64)
MAX_PENALTY_RATE = 0.12
"""Penalties more frequent than this are the cost of living, not accidents."""
STALL_STEPS = 25_000
MAX_REMEMBERED_RISKS = 100_000


class Habits:
    def __init__(self) -> None:
        self.record = -inf
        """The highest score that anyone is known to have reached."""
        self._episode_record = -inf
        self._steps = self._steps_at_record = self._penalties = 0
        self._doomed_steps = 0.0
        self._news = dict.fromkeys(REPEATS, 10.0)
        self._cost = dict.fromkeys(REPEATS, 100.0)
        self._risks: dict[int, int] = {}

    @property
    def doomed_steps(self) -> int:
        """For how long before a death it can no longer be avoided. Zero until the first one."""
        return int(self._doomed_steps)

    @property
    def are_penalties_rare(self) -> bool:
        return self._penalties < 3 + MAX_PENALTY_RATE * self._steps

    @property
    def is_stalled(self) -> bool:
        return self._steps - self._steps_at_record > max(STALL_STEPS, self._steps_at_record)

    @property
    def is_time_short(self) -> bool:
        """Whether the best route has run into the end of the episode."""
        return 0 < self.record <= self._episode_record

    def hear(self, known: bytes) -> None:
        """Take the records from a lease's `known`."""
        cells = np.frombuffer(known, KNOWN_CELL)
        scores = cells["score"]
        self.note_score(float(scores.max(initial=-inf)))
        self._episode_record = float(scores[cells["key"] == END_KEY].max(initial=self._episode_record))

    def note_score(self, score: float) -> None:
        if score > self.record:
            self.record, self._steps_at_record = score, self._steps

    def draw_repeat(self, random: Random) -> float:
        """A chance of keeping the last action, favouring those that have lately found most per step."""
        merits = [(self._news[repeat] / self._cost[repeat]) ** 3 for repeat in REPEATS]
        floor = MIN_REPEAT_SHARE * sum(merits)
        return random.choices(REPEATS, [merit + floor for merit in merits])[0]

    def learn(self, rollout: Rollout, repeat: float, news: int) -> None:
        steps = rollout.outcome.steps
        self._steps += steps
        self._penalties += rollout.penalties
        if rollout.was_fatal and not self._doomed_steps:
            self._doomed_steps = FIRST_DOOMED_STEPS
        if repeat in self._news:
            fading = (1 - 1 / YIELD_MEMORY_STEPS) ** steps
            # One find is always assumed, so that a barren stretch evens the odds instead of dividing by zero.
            self._news[repeat] = 1 + (self._news[repeat] - 1) * fading + news
            self._cost[repeat] = self._cost[repeat] * fading + steps

    def note_retry(self, died_at_same_time: bool) -> None:
        """Settle where about one retry in ten finds that it has not backed up far enough."""
        shortest, longest = DOOMED_STEPS
        change = 1.5 if died_at_same_time else -0.2
        self._doomed_steps = min(max(self._doomed_steps + change, shortest), longest)

    def is_worth_a_trial(self, key: int, random: Random) -> bool:
        """Whether to test a cell that has so far been reached only just before a death."""
        if len(self._risks) > MAX_REMEMBERED_RISKS:
            self._risks.clear()
        self._risks[key] = self._risks.get(key, 0) + 1
        return random.random() < 2 / self._risks[key]
