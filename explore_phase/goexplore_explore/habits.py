"""What a worker learns about a game as it plays: how to act in it, and how it kills."""

from math import inf
from random import Random

import numpy as np

from goexplore.protocol import KNOWN_CELL
from goexplore_explore.omens import MIN_NOTICE, Omen, OmenFinder
from goexplore_explore.rollouts import Rollout

REPEATS = (0.0, 0.75, 0.9, 0.97)
MIN_REPEAT_SHARE = 0.05
YIELD_MEMORY_STEPS = 20_000
FIRST_DOOMED_STEPS = 56
"""Too high a guess costs a few frames. Too low a one lets doomed states take cells for good."""
DOOMED_STEPS = (4, 80)
MAX_CROSSING_STEPS = 16
MAX_PENALTY_RATE = 0.12
"""Penalties more frequent than this are the cost of living, not accidents."""
SCARCE_STEPS = 10_000
FIRST_WAIT_STEPS = 6000
MIN_STALL_STEPS = 2000
STALL_FACTOR = 12
"""A stall is a wait for a record that is this many times as long as the average one."""
MIN_DOUBT = 0.03
MAX_REMEMBERED_RISKS = 100_000


class Habits:
    def __init__(self, has_lives: bool) -> None:
        self.record = -inf
        """The highest score that anyone is known to have reached."""
        self._episode_record = -inf
        self._steps = self._steps_at_record = self._records = self._escapes = self._penalties = 0
        self._doomed_steps: float = FIRST_DOOMED_STEPS if has_lives else 0
        self.crossing_steps = 2.0
        """How long a held action usually takes to pass through a cell."""
        self._news = dict.fromkeys(REPEATS, 10.0)
        self._cost = dict.fromkeys(REPEATS, 100.0)
        self.omen: Omen | None = None
        self._omens = OmenFinder()
        self._omens_fulfilled = 0
        self._risks: dict[int, int] = {}

    @property
    def doomed_steps(self) -> int:
        """For how long before a death it can no longer be avoided. Zero in a game without deaths."""
        return int(self._doomed_steps)

    @property
    def seeks_omen(self) -> bool:
        return self.omen is None and self._doomed_steps > MIN_NOTICE

    @property
    def are_penalties_rare(self) -> bool:
        return self._penalties < 3 + MAX_PENALTY_RATE * self._steps

    @property
    def is_stalled(self) -> bool:
        usual_wait = (self._steps_at_record + FIRST_WAIT_STEPS) / max(self._records, 1)
        return self._steps - self._steps_at_record > max(MIN_STALL_STEPS, STALL_FACTOR * usual_wait)

    @property
    def worth_a_life(self) -> float:
        """The score above which a death is accepted: a record, but only while records are scarce."""
        return max(self.record, 0) if self._steps - self._steps_at_record > SCARCE_STEPS else inf

    @property
    def is_time_short(self) -> bool:
        """Whether the best route has run into the end of the episode, alive."""
        return 0 < self.record <= self._episode_record

    def hear(self, known: bytes) -> None:
        """Take the record from a lease's `known`."""
        self.note_score(float(np.frombuffer(known, KNOWN_CELL)["score"].max(initial=-inf)))

    def note_score(self, score: float) -> None:
        if score > self.record:
            self._records += score > 0
            self.record, self._steps_at_record = score, self._steps

    def draw_repeat(self, random: Random) -> float:
        """A chance of keeping the last action, favouring those that have lately found most per step."""
        merits = [(self._news[repeat] / self._cost[repeat]) ** 3 for repeat in REPEATS]
        floor = MIN_REPEAT_SHARE * sum(merits)
        return random.choices(REPEATS, [merit + floor for merit in merits])[0]

    def learn_game(self, rollout: Rollout) -> None:
        self._steps += rollout.outcome.steps
        self._penalties += rollout.penalties
        if rollout.has_ended and not rollout.outcome.died:
            self._episode_record = max(self._episode_record, rollout.score)
        for crossing in rollout.crossings:
            self.crossing_steps += 0.005 * (min(crossing, MAX_CROSSING_STEPS) - self.crossing_steps)
        if rollout.was_fatal and not self._doomed_steps:
            self._doomed_steps = DOOMED_STEPS[0]

    def seek_omen(self, rollout: Rollout) -> None:
        """Once one is found, deaths come that much sooner."""
        if rollout.memory is None or (rollout.outcome.died and not rollout.was_fatal):
            return
        death_length = rollout.length if rollout.was_fatal else None
        if omen := self._omens.study(rollout.memory, self.doomed_steps, death_length):
            self.omen, self._omens_fulfilled = omen, 0
            self._doomed_steps = max(self._doomed_steps - omen.notice, DOOMED_STEPS[0])

    def doubts_omen(self, random: Random) -> bool:
        """A false omen would wall off part of the game, so even an old one is checked now and then."""
        return random.random() < max(2 / (2 + self._omens_fulfilled), MIN_DOUBT)

    def note_omen(self, omen: Omen, was_fulfilled: bool) -> None:
        self._omens_fulfilled += was_fulfilled
        if not was_fulfilled:
            self._omens.acquit(omen)
            self.omen = None
            self._doomed_steps = min(self._doomed_steps + omen.notice, DOOMED_STEPS[1])

    def learn_yield(self, repeat: float, news: int, steps: int) -> None:
        if repeat in self._news:
            fading = (1 - 1 / YIELD_MEMORY_STEPS) ** steps
            # One find is always assumed, so that a barren stretch evens the odds instead of dividing by zero.
            self._news[repeat] = 1 + (self._news[repeat] - 1) * fading + news
            self._cost[repeat] = self._cost[repeat] * fading + steps

    def note_retry(self, steps_before_death: int, was_doomed: bool) -> None:
        """A second rollout from before a death has died on the very same step, or has not.

        Two fates from one state show that the player still had a say `steps_before_death` before the first.
        """
        gap = steps_before_death - self._doomed_steps
        if was_doomed:
            change = max(1.0, gap / 2) if gap > -1 else 0.0
        else:
            self._escapes += 1
            change = min(gap, 0) * max(1 / (self._escapes + 2), 0.02) - 0.03
        shortest, longest = DOOMED_STEPS
        self._doomed_steps = min(max(self._doomed_steps + change, shortest), longest)

    def is_worth_a_trial(self, key: int, random: Random) -> bool:
        """Whether to test a cell that has so far been reached only just before a death."""
        if len(self._risks) > MAX_REMEMBERED_RISKS:
            self._risks.clear()
        self._risks[key] = self._risks.get(key, 0) + 1
        return random.random() < 2 / self._risks[key]
