"""Follows the atlas from goal to goal, and pushes on past the edge of what it shows."""

from collections.abc import Callable, Hashable
from math import inf, log
from random import Random

from goexplore.environment import Action
from goexplore_explore.atlas import Atlas
from goexplore_explore.charts import POINT_BITS, SPOT_MASK, Advice, Goal, Pose, pose_of
from goexplore_explore.detours import Detours, Tactic, Waypoint
from goexplore_explore.findings import Found

NOOP = 0
LOST_STEPS = 24
"""A rollout gives up its goal after this many steps that come no nearer."""
STUBBORN_STEPS = {"exit": 500, "reward": 200, "spot": 200}
"""The same for all detours together."""
WAIT_STEPS, DODGE_STEPS = 32, (3, 6, 12)
VEER_CHANCE = 0.3
OFF_THE_CHART = 1000
STAYING = 0.3


class Journey:
    """Steers one rollout, and the detours that follow its deaths."""

    def __init__(self, atlas: Atlas, random: Random, ram: bytes, goal: Goal) -> None:
        self.legs = 0
        self.counted: set[Hashable] = set()
        """Cells and spots count one visit for the whole journey."""
        self._atlas, self._random = atlas, random
        self._here = atlas.locator.position(ram)
        self._action: Action = NOOP
        self._set_out(goal)

    def _set_out(self, goal: Goal | None) -> None:
        self._goal, self._area = goal, self._here[0]
        if goal:
            self._chart = self._atlas.charts[self._area]
            self._way = self._chart.way_to(goal)
        self._detours = Detours(self._atlas.lore, self._random)
        self._nearest_ever, self._futile = inf, 0
        self._goal_visits = 0
        self._tactic: Tactic | None = None
        self._resume(None)

    def _resume(self, heading: Action | None) -> None:
        self._heading = heading
        """The action that reached the spot aimed at, once that lies behind."""
        self._bearing: Action | None = None
        """The action held while the chart shows no way."""
        self._nearest, self._idle = inf, 0
        self._waiting = self._dodging = 0
        self._expected: tuple[Pose, Pose] | None = None

    def steer(self, ram: bytes, reward: float, length: int, mark: Callable[[], Found]) -> Action | None:
        """The next action, or None to leave it to chance. `mark` saves the current state."""
        if not self._goal:
            return None
        before, here = self._here, self._atlas.locator.position(ram)
        self._here, pose = here, pose_of(before, here)
        if not self._has_goal_after(self._goal, ram, reward, length, pose):
            return None
        if self._expected and here != before and self._expected[1] >> POINT_BITS != pose >> POINT_BITS:
            self._chart.forget(*self._expected)
        self._expected = None

        distance, action, target = self._advice(pose)
        self._note_distance(distance)
        waited = self._waiting and WAIT_STEPS - self._waiting
        if self._detours.wants_waypoint(here, length, waited, is_past_goal=self._heading is not None):
            self._detours.fresh.append(Waypoint(mark(), before, here, distance, waited, self._heading))
        if self._waiting:
            self._waiting -= 1
            return NOOP
        if self._dodging:
            self._dodging -= 1
            return None
        self._idle += 1
        if self._idle > LOST_STEPS:
            self._goal = None
        # Advice that does not help is mixed with chance, which may shake the player loose.
        if not self._goal or self._idle % 8 > 4 or (self._heading is not None and self._idle > 3):
            self._bearing = None
            return None
        if isinstance(target, int):
            self._expected = pose, target
        self._action = action
        return action

    def detour(self, death_length: int) -> Found | None:
        """The state from which to try again, unless it is time to give up."""
        if not self._goal or self._futile > STUBBORN_STEPS[self._goal.kind]:
            return None
        if not (waypoint := self._detours.after_death(death_length, self._nearest_ever)):
            return None
        self._here = waypoint.before
        self._resume(waypoint.heading)
        if waypoint.waited:
            should_dodge = self._heading is not None and self._random.random() < VEER_CHANCE
        else:
            self._tactic = self._atlas.lore.draw_tactic(self._random)
            should_dodge = self._tactic == "dodge"
            self._waiting = 0 if should_dodge else WAIT_STEPS
        self._dodging = self._random.choice(DODGE_STEPS) if should_dodge else 0
        return waypoint.state

    def _has_goal_after(self, goal: Goal, ram: bytes, reward: float, length: int, pose: Pose) -> bool:
        """Deal with an arrival. A landmark, or any other area, is where the next leg begins."""
        atlas, area = self._atlas, self._here[0]
        if area != self._area:
            atlas.goals.arrivals[goal.kind] += goal == Goal("exit", area)
            atlas.note_reached(ram, Goal("exit", self._area), length)
        elif goal.kind == "reward" and reward > 0:
            atlas.goals.arrivals[goal.kind] += 1
        else:
            spot = pose & SPOT_MASK
            if goal.which == spot and goal.kind == "spot" and self._heading is None:
                atlas.goals.arrivals[goal.kind] += not self._goal_visits
                self._goal_visits = self._chart.visits[spot] + 1
                self._heading, self._waiting, self._dodging = self._action, 0, 0
            return True
        self.legs += 1
        self._set_out(atlas.choose_goal(ram, length, self._random, STAYING))
        return self._goal is not None

    def _advice(self, pose: Pose) -> Advice:
        if self._heading is not None:
            # Past the goal, a rarer spot counts as a nearer one.
            return (
                4 * log((self._chart.visits[pose & SPOT_MASK] + 1) / self._goal_visits),
                self._heading,
                None,
            )
        searched = len(self._way.from_pose)
        advice = self._way.advice(pose)
        self._atlas.search_credit -= len(self._way.from_pose) - searched
        if advice:
            return advice
        across, down = self._way.end[0] - self._here[1], self._way.end[1] - self._here[2]
        if self._bearing is None:
            self._bearing = self._atlas.action_towards(across, down, self._random)
        return OFF_THE_CHART + (abs(across) + abs(down)) / 2, self._bearing, None

    def _note_distance(self, distance: float) -> None:
        if distance < self._nearest:
            self._nearest, self._idle = distance, 0
        has_won = distance < self._nearest_ever
        if self._tactic:
            self._atlas.lore.note_step(self._tactic, has_won)
        self._futile += 1
        if has_won:
            self._nearest_ever, self._futile, self._tactic = distance, 0, None
