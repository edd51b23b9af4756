"""What to try after a death on a known way: another moment, or a few other moves."""

from collections import Counter
from heapq import heappop, heappush
from random import Random
from typing import Literal, NamedTuple

from goexplore.environment import Action
from goexplore.representations.located import Position
from goexplore_explore.findings import Found

Tactic = Literal["wait", "dodge"]
TACTICS: tuple[Tactic, ...] = ("wait", "dodge")
TRIES_PER_POINT = 2
LONGEST_LAG = 20
LONGEST_SETBACK = 60


class Waypoint(NamedTuple):
    state: Found
    before: Position
    here: Position
    distance: float
    waited: int
    """For how many steps it had been waiting there."""
    heading: Action | None


class Lore:
    """What detours have shown about a game."""

    def __init__(self) -> None:
        self._wins: Counter[Tactic] = Counter()
        self._steps: Counter[Tactic] = Counter()
        self._fates: Counter[tuple[int, bool]] = Counter()

    def draw_tactic(self, random: Random) -> Tactic:
        """Waiting passes what comes and goes, and dodging what gives chase."""
        return random.choices(TACTICS, [(self._wins[t] + 5) / (self._steps[t] + 200) for t in TACTICS])[0]

    def note_step(self, tactic: Tactic, has_won: bool) -> None:
        self._steps[tactic] += 1
        self._wins[tactic] += has_won

    def note_fate(self, lag: int, was_doomed: bool) -> None:
        self._fates[min(lag, LONGEST_LAG), was_doomed] += 1

    def is_too_late(self, lag: int) -> bool:
        """Whether retries from `lag` steps before a death have nearly always met the same one."""
        return lag < LONGEST_LAG and self._fates[lag, True] > 10 + 20 * self._fates[lag, False]


class Detours:
    """The waypoints on the way to one goal."""

    def __init__(self, lore: Lore, random: Random) -> None:
        self.fresh: list[Waypoint] = []
        """Those passed since the last death."""
        self.last: tuple[Waypoint, int] | None = None
        """Where the current detour began, and when the death came that it tries to avoid."""
        self._lore, self._random = lore, random
        self._queue: list[tuple[float, Waypoint, int]] = []
        self._tries: Counter[Position] = Counter()

    def wants_waypoint(self, here: Position, length: int, waited: int, is_past_goal: bool) -> bool:
        """Saving a state takes a tenth of a step, so they lie far apart until there is a death."""
        if waited:
            return length % 2 == 0
        spacing = 1 if self.last else 2 if is_past_goal else 6
        return length % spacing == 0 and self._tries[here] < TRIES_PER_POINT

    def after_death(self, length: int, nearest: float) -> Waypoint | None:
        """Most often one that was near the goal. Once a wait is survived, each of its moments comes first."""
        # Two deaths on the same step show that nothing in between had a say.
        is_doomed = self.last is not None and self.last[1] == length
        if self.last:
            self._lore.note_fate(self.last[1] - self.last[0].state.length, is_doomed)
        for waypoint in () if is_doomed else self.fresh:
            if not self._lore.is_too_late(length - waypoint.state.length):
                setback = 1 if waypoint.waited else 1 + min(waypoint.distance - nearest, LONGEST_SETBACK)
                heappush(self._queue, (setback * self._random.random(), waypoint, length))
        self.fresh = []
        while self._queue:
            _, waypoint, death = heappop(self._queue)
            self._tries[waypoint.here] += not waypoint.waited
            if waypoint.waited or self._tries[waypoint.here] <= TRIES_PER_POINT:
                self.last = waypoint, death
                return waypoint
        return None
