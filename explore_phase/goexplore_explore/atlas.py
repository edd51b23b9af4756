"""A worker's charts of the game. They hold whatever is carried, so a way has to be found only once."""

from collections import defaultdict
from collections.abc import Hashable
from random import Random

from goexplore.environment import Action
from goexplore.representations.located import Locator, Position
from goexplore_explore.charts import SPOT_MASK, Chart, Goal, pose_of
from goexplore_explore.detours import Lore
from goexplore_explore.goals import Goals
from goexplore_explore.trails import Trail

MAX_POSES = 80_000
POSES_PER_CHART = 20
"""What an empty chart counts as."""
CHARTS_WITH_WAYS = 24
SEARCHED_POSES_PER_STEP = 4
REWARD_GRID = 16


class Atlas:
    def __init__(self, locator: Locator) -> None:
        self.locator = locator
        self.charts: dict[Hashable, Chart] = {}
        """By area, the most recently entered last."""
        self.goals = Goals()
        self.lore = Lore()
        self.search_credit = 0
        """Searching for ways may take only so much work for each step explored."""
        self._pulls: dict[Action, list[int]] = defaultdict(lambda: [0, 0, 0])
        """For each action, its net moves along either axis, and its moves in all."""

    def use(self, locator: Locator) -> None:
        """Keep what still holds after a refit. Of areas that become one, the largest chart stays."""
        if locator.axes != self.locator.axes:
            self.charts.clear()
            self._pulls.clear()
        names = {area: locator.position(chart.example)[0] for area, chart in self.charts.items()}
        by_size = sorted(self.charts.items(), key=lambda item: len(item[1].moves_into))
        self.locator, self.charts = locator, {names[area]: chart for area, chart in by_size}
        for chart in self.charts.values():
            chart.rename_exits(names)
        self.goals.keep_only(self.charts)

    def learn(self, trail: Trail, counted: set[Hashable]) -> None:
        """Take in a rollout. Spots in `counted` get no further visit."""
        locate, memory, safe = self.locator.position, trail.memory, trail.safe_steps
        here = locate(memory[0])
        pose, chart = pose_of(here, here), self._enter(here, memory[0])
        for step in range(1, len(memory)):
            there, action = locate(memory[step]), trail.actions[step - 1]
            next_pose = pose_of(here, there)
            if there[0] != here[0]:
                if step > safe:
                    break
                chart.add(pose, action, goal := Goal("exit", there[0]))
                self.note_reached(memory[step - 1], goal, trail.start + step)
                self.note_reached(memory[step], Goal("exit", here[0]), trail.start + step)
                chart = self._enter(there, memory[step])
            elif next_pose != pose:
                chart.add(pose, action, next_pose)
                pull = self._pulls[action]
                pull[0] += (there[1] > here[1]) - (there[1] < here[1])
                pull[1] += (there[2] > here[2]) - (there[2] < here[2])
                pull[2] += 1
                if (spot := next_pose & SPOT_MASK) != pose & SPOT_MASK:
                    chart.add(pose, action, Goal("spot", spot))
                    chart.visits[spot] += (there[0], spot) not in counted
                    counted.add((there[0], spot))
                    if step <= safe:
                        chart.survived.add(spot)
            if step in trail.rewarded and step <= safe and there[0] == here[0]:
                chart.add(
                    pose, action, goal := Goal("reward", (there[1] // REWARD_GRID, there[2] // REWARD_GRID))
                )
                self.note_reached(memory[step - 1], goal, trail.start + step)
            here, pose = there, next_pose

    def earn_credit(self, steps: int) -> None:
        self.search_credit = min(self.search_credit + SEARCHED_POSES_PER_STEP * steps, MAX_POSES)

    def make_room(self) -> None:
        """Drop what has been out of use for longest."""
        size = sum(len(chart.moves_into) + POSES_PER_CHART for chart in self.charts.values())
        while size > MAX_POSES:
            size -= len(self.charts.pop(next(iter(self.charts))).moves_into) + POSES_PER_CHART
        for chart in list(self.charts.values())[:-CHARTS_WITH_WAYS]:
            chart.forget_ways()
        self.goals.keep_only(self.charts)

    def note_reached(self, ram: bytes, goal: Goal, length: int) -> None:
        self.goals.note_try(self.locator.position(ram)[0], self.locator.context(ram), goal, length)

    def choose_goal(self, ram: bytes, length: int, random: Random, staying: float) -> Goal | None:
        area = self.locator.position(ram)[0]
        chart = self.charts.get(area)
        if chart is None or not chart.visits or self.search_credit < 0:
            return None
        return self.goals.choose(area, self.locator.context(ram), chart, length, random, staying)

    def invites_back(self, ram: bytes, random: Random) -> bool:
        """Whether to set out from a start again, which pays where there are many rarely seen spots."""
        return random.random() < 1 - 2 / (self.goals.promise(self.locator.position(ram)[0]) + 1)

    def action_towards(self, across: int, down: int, random: Random) -> Action:
        """One of those that have most often moved the player that way."""
        fits = {
            action: (x * across + y * down) / (count + 10) for action, (x, y, count) in self._pulls.items()
        }
        best = max(fits.values())
        return random.choice([action for action, fit in fits.items() if fit >= min(best, 0.7 * best)])

    def _enter(self, position: Position, ram: bytes) -> Chart:
        area = position[0]
        chart = self.charts[area] = self.charts.pop(area) if area in self.charts else Chart(ram)
        chart.note(pose_of(position, position))
        return chart
