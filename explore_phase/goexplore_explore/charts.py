"""The moves seen in one area, and the shortest ways that they add up to."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import Literal, NamedTuple

from goexplore.environment import Action
from goexplore.representations.located import Position

Pose = int
"""A point and the point before it, since a jump goes on whatever the player does."""
AXIS_BITS = 9
POINT_BITS = 2 * AXIS_BITS
SPOT_MASK = 0o770770 << POINT_BITS
"""Keeps of a pose its point, on a grid of 8."""
TURN_COST = 2
"""A steady move costs 1. So ways walk rather than jump, and can stop anywhere."""
SWERVE_COST = 8
"""For going on from a point as if it had been reached by another move."""
STALE_AFTER_GROWTH = 1.1
MISSTEP_CHANGES = 20
MAX_WAYS = 6

Kind = Literal["exit", "reward", "spot"]


class Goal(NamedTuple):
    kind: Kind
    which: Hashable
    """The area behind an exit, or where the reward or spot is."""


Advice = tuple[float, Action, Pose | Goal | None]
"""The distance left, the action to take, and what it should lead to if that is known."""


def pose_of(before: Position, now: Position) -> Pose:
    point = now[1] << AXIS_BITS | now[2]
    return point << POINT_BITS | (before[1] << AXIS_BITS | before[2] if before[0] == now[0] else point)


class Chart:
    def __init__(self, example: bytes) -> None:
        self.example = example
        """The memory at some moment in this area."""
        self.moves_into: dict[Pose | Goal, dict[Pose, Action]] = {}
        self.poses_at: dict[int, list[Pose]] = {}
        self.landmarks: list[Goal] = []
        """Its exits and rewards."""
        self.visits: Counter[int] = Counter()
        self.survived: set[int] = set()
        """The spots that have been seen other than just before a death."""
        self._changes = 0
        self._ways: dict[Goal, tuple[float, Way]] = {}

    def add(self, origin: Pose, action: Action, target: Pose | Goal) -> None:
        origins = self.moves_into.get(target) or self.note(target)
        self._changes += origin not in origins
        origins[origin] = action

    def note(self, target: Pose | Goal) -> dict[Pose, Action]:
        """Make sure that it is on the chart. Returns the moves into it."""
        origins = self.moves_into.get(target)
        if origins is None:
            origins = self.moves_into[target] = {}
            if isinstance(target, int):
                self.poses_at.setdefault(target >> POINT_BITS, []).append(target)
            elif target.kind != "spot":
                self.landmarks.append(target)
        return origins

    def forget(self, origin: Pose, target: Pose) -> None:
        """The move was tried again, and led elsewhere."""
        if self.moves_into[target].pop(origin, None) is not None:
            self._changes += MISSTEP_CHANGES

    def rename_exits(self, names: Mapping[Hashable, Hashable]) -> None:
        exits = {goal: self.moves_into.pop(goal) for goal in self.landmarks if goal.kind == "exit"}
        self.landmarks = [goal for goal in self.landmarks if goal not in exits]
        self.forget_ways()
        for goal, origins in exits.items():
            for origin, action in origins.items() if goal.which in names else ():
                self.add(origin, action, Goal("exit", names[goal.which]))

    def forget_ways(self) -> None:
        self._ways = {}

    def way_to(self, goal: Goal) -> "Way":
        """Ways to landmarks are kept until the chart has changed enough to matter."""
        stale_at, way = self._ways.pop(goal, (0, None))
        if way is None or self._changes > stale_at:
            stale_at, way = self._changes * STALE_AFTER_GROWTH, Way(self, goal)
        if goal.kind != "spot":
            self._ways[goal] = stale_at, way
        if len(self._ways) > MAX_WAYS:
            del self._ways[next(iter(self._ways))]
        return way


class Way:
    """A search backwards from a goal, which goes only as far as it is asked."""

    def __init__(self, chart: Chart, goal: Goal) -> None:
        self.end = divmod(next(iter(chart.moves_into[goal])) >> POINT_BITS, 1 << AXIS_BITS)
        """The coordinates of a point beside the goal."""
        self.from_pose: dict[Pose, Advice] = {}
        self._from_point: dict[int, Advice] = {}
        self._points = chart.poses_at
        # Nothing here refers back to the way or its chart, so both are freed as soon as they are dropped.
        self._search = _search(goal, chart.moves_into, chart.poses_at, self.from_pose, self._from_point)

    def advice(self, pose: Pose) -> Advice | None:
        point = pose >> POINT_BITS
        if pose not in self.from_pose and point in self._points:
            for distance in self._search:
                nearby = self._from_point.get(point)
                if pose in self.from_pose or (nearby and nearby[0] <= distance):
                    break
        return self.from_pose.get(pose) or self._from_point.get(point)


def _search(
    goal: Goal,
    moves_into: Mapping[Pose | Goal, Mapping[Pose, Action]],
    poses_at: Mapping[int, list[Pose]],
    from_pose: dict[Pose, Advice],
    from_point: dict[int, Advice],
) -> Iterator[int]:
    """Fill in the advice, nearest first, pausing after each distance."""
    swerves: dict[int, list[int]] = defaultdict(list)
    targets: dict[int, list[Pose | Goal]] = defaultdict(list, {0: [goal]})
    distance = 0
    while targets or swerves:
        for point in swerves.pop(distance, ()):
            for pose in poses_at.get(point, ()):
                if pose not in from_pose:
                    from_pose[pose] = from_point[point]
                    targets[distance].append(pose)
        for target in targets.pop(distance, ()):
            steady = None
            if isinstance(target, int):
                point, before = divmod(target, 1 << POINT_BITS)
                steady = before << POINT_BITS | 2 * before - point
            for origin, action in moves_into[target].items() if target in moves_into else ():
                if origin not in from_pose:
                    cost = distance + (1 if origin == steady else TURN_COST)
                    from_pose[origin] = cost, action, target
                    targets[cost].append(origin)
                    if (point := origin >> POINT_BITS) not in from_point:
                        from_point[point] = cost + SWERVE_COST, action, None
                        swerves[cost + SWERVE_COST].append(point)
        distance += 1
        yield distance
