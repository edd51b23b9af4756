"""The episodes behind the archive's cells: routes to follow, and steps to imitate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from goexplore.merge import Rank, rank
from goexplore.simulators.values import unpack_values
from goexplore_robustify.ppo import Examples
from goexplore_robustify.returning.routes import GoalFormat, Waypoint
from goexplore_robustify.spaces import HISTORY, Spaces, pack_history

MAX_LESSON_BYTES = 512 * 2**20
GAME_REWARD_LIMIT = 2.0
REWARD_SCALE = 0.1


def route_reward(return_by: str, game_reward: float, has_progressed: bool, has_arrived: bool) -> float:
    """Ecoffet et al. pay 1 for progress and 3 for the last cell; Guo et al. pay 0.1 for each."""
    clipped = min(max(game_reward, -GAME_REWARD_LIMIT), GAME_REWARD_LIMIT)
    if return_by == "trajectory":
        return clipped + 0.1 * has_progressed
    return REWARD_SCALE * (clipped + (3 if has_arrived else has_progressed))


class Lesson(NamedTuple):
    """What the policy saw and did on a trail, as if it had been told to follow that very trail."""

    pictures: NDArray[np.uint8]
    vectors: NDArray[np.float32]
    actions: NDArray[Any]
    returns: NDArray[np.float32]


@dataclass(eq=False)
class Trail:
    """An episode's cell at its start and after each step."""

    keys: NDArray[np.int64]
    places: NDArray[np.int32]
    lesson: Lesson | None = None

    @classmethod
    def from_bytes(cls, data: bytes, goals: GoalFormat, return_by: str, discount: float) -> "Trail":
        columns = unpack_values(data)
        trail = cls(columns["keys"], columns["places"])
        vectors, length = columns["vectors"], len(columns["actions"])
        route = trail.route(length)
        passed = np.cumsum(np.diff(trail.keys, prepend=trail.keys[0]) != 0).tolist()
        returns = np.zeros(length + 1, np.float32)
        for step in reversed(range(length)):
            goals.write(vectors[step], trail.places[step].tolist(), route[passed[step] :][: goals.slots])
            has_progressed = passed[step + 1] > passed[step]
            has_arrived = has_progressed and passed[step + 1] == len(route)
            reward = route_reward(return_by, columns["rewards"][step], has_progressed, has_arrived)
            returns[step] = reward + discount * returns[step + 1]
        trail.lesson = Lesson(columns["pictures"], vectors, columns["actions"], returns[:-1])
        return trail

    def route(self, length: int) -> list[Waypoint]:
        """The cells entered in the first `length` steps."""
        entries = np.flatnonzero(np.diff(self.keys[: length + 1])) + 1
        columns = (
            self.keys[entries].tolist(),
            self.places[entries].tolist(),
            np.diff(entries, prepend=0).tolist(),
        )
        return [Waypoint(key, tuple(place), steps) for key, place, steps in zip(*columns, strict=True)]


class Way(NamedTuple):
    """The best known way to a cell: the start of a trail."""

    rank: Rank
    trail: Trail
    length: int


class TrailBook:
    """The way to each cell, by key. A trail lives for as long as some cell's way uses it."""

    def __init__(self) -> None:
        self.ways: dict[int, Way] = {}

    def offer(self, key: int, way: Way) -> None:
        if key not in self.ways or way.rank > self.ways[key].rank:
            self.ways[key] = way

    def _trails(self) -> list[Trail]:
        return list(dict.fromkeys(way.trail for way in self.ways.values()))

    def trim(self) -> None:
        """Past the memory limit, the trails to the oldest cells keep only their routes."""
        size = 0
        for trail in reversed(self._trails()):
            size += sum(column.nbytes for column in trail.lesson or ())
            if size > MAX_LESSON_BYTES:
                trail.lesson = None

    def to_tensors(self) -> dict[str, torch.Tensor]:
        """The routes alone. Lessons would make a checkpoint many times larger."""
        trails = self._trails()
        if not trails:
            return {}
        numbers = {trail: number for number, trail in enumerate(trails)}
        ways = [(key, -way.rank.brevity, numbers[way.trail], way.length) for key, way in self.ways.items()]
        arrays = {
            "trails.keys": np.concatenate([trail.keys for trail in trails]),
            "trails.places": np.concatenate([trail.places for trail in trails]),
            "trails.ends": np.cumsum([len(trail.keys) for trail in trails]),
            "ways": np.array(ways, np.int64),
            "ways.scores": np.array([way.rank.score for way in self.ways.values()], np.float64),
        }
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    @classmethod
    def from_tensors(cls, tensors: dict[str, torch.Tensor]) -> "TrailBook":
        book = cls()
        if "ways" in tensors:
            ends = tensors["trails.ends"].numpy()[:-1]
            keys, places = (np.split(tensors[f"trails.{name}"].numpy(), ends) for name in ("keys", "places"))
            trails = list(map(Trail, keys, places))
            for row, score in zip(tensors["ways"].tolist(), tensors["ways.scores"].tolist(), strict=True):
                key, frames, number, length = row
                book.ways[key] = Way(rank(score, frames), trails[number], length)
        return book


class WayExamples:
    """Self-imitation: steps of the ways to the cells that episodes are now sent to."""

    def __init__(self, spaces: Spaces, random: np.random.Generator) -> None:
        self._spaces = spaces
        self._random = random
        self._lessons: Sequence[tuple[Lesson, int]] = ()

    def follow(self, ways: Iterable[Way]) -> None:
        self._lessons = [(way.trail.lesson, way.length) for way in ways if way.trail.lesson and way.length]

    def __call__(self, steps: int, runs: int) -> Examples:
        spaces = self._spaces
        history = np.zeros((steps, runs, *spaces.picture_shape), np.int32)
        vector = np.zeros((steps, runs, spaces.vector_size), np.float32)
        action = np.zeros((steps, runs, *spaces.action_shape), np.float32 if spaces.continuous else np.int64)
        returns, weight = np.zeros((2, steps, runs), np.float32)
        draws = self._random.random((runs if self._lessons else 0, 2)).tolist()
        for run, (which, where) in enumerate(draws):
            lesson, length = self._lessons[int(which * len(self._lessons))]
            first = int(where * length)
            for row, step in enumerate(range(first, min(first + steps, length))):
                if history.size:
                    history[row, run] = pack_history(lesson.pictures[max(0, step + 1 - HISTORY) : step + 1])
                vector[row, run], action[row, run] = lesson.vectors[step], lesson.actions[step]
                returns[row, run], weight[row, run] = lesson.returns[step], 1
        return Examples(*map(torch.from_numpy, (history, vector, action, returns, weight)))
