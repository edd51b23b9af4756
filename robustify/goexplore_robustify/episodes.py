"""The episodes of the backward algorithm, as the pool's processes play them."""

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from goexplore.environment import Action, Environment
from goexplore.job_protocol import DemoCells
from goexplore.training_settings import CurriculumSettings, PlaySettings
from goexplore_robustify.course import Course, RewardScale
from goexplore_robustify.curriculum import Outcome, Starts
from goexplore_robustify.demos import DemoTable
from goexplore_robustify.game import Game
from goexplore_robustify.landmarks import CellReader, Landmarks
from goexplore_robustify.pool import Episodes, Step
from goexplore_robustify.spaces import HISTORY, Picture, Vector

WARM_UP_TEMPERATURE = 2.0
MAX_FREE_PLAY_FRAMES = 108_000
RETRY_SPACING = 4
RETRY_MOMENTS = 6
RETRY_STEPS_PAST_DEATH = 12


@dataclass
class BackwardTask:
    environment: Environment
    play: PlaySettings
    settings: CurriculumSettings
    folders: list[Path]
    scale: RewardScale
    seed: int
    free_players: int = 0
    """This many environments play from the true start with no demo to match."""
    cells: list[DemoCells | None] = field(default_factory=list)
    starts: list[Starts] = field(default_factory=list)

    @cached_property
    def demos(self) -> list[tuple[DemoTable, Course]]:
        tables = map(DemoTable.open, self.folders)
        return [(table, table.course(self.settings)) for table in tables]

    @cached_property
    def landmarks(self) -> dict[int, Landmarks]:
        """Of the demos that have several segments."""
        return {
            demo: Landmarks(course, table.keys)
            for demo, (table, course) in enumerate(self.demos)
            if len(course.goals) > 1 and table.keys.any() and self.settings.landmark_reward
        }

    def make_episodes(self, index: int) -> Episodes:
        game = Game(self.environment, self.play, Random(f"train {self.seed} {index}"))
        return FreePlay(game, self.scale) if index < self.free_players else BackwardEpisodes(game, self)

    def receive(self, message: Any) -> None:
        self.starts = msgspec.convert(message, list[Starts])


@dataclass(slots=True)
class _Progress:
    """How far an episode has come along its demo."""

    clock: int
    """The position that the demo would have reached by now."""
    goal: int
    """The number of the next goal."""
    score: float
    steps: int = 0
    steps_since_goal: int = 0
    way: float = 0.0
    """The furthest landmark that it has passed."""


@dataclass(slots=True)
class _Moment:
    """All that is needed to take an episode up at one of its steps."""

    snapshot: bytes
    held: Action
    pictures: list[Picture]
    vector: Vector
    progress: _Progress


class BackwardEpisodes:
    """Each starts somewhere in a demo and lasts for as long as it keeps up with it.

    A death is often followed by a retry from just before it. Hard spots then get most of the practice,
    in the states that the policy really reaches them in. A retry says nothing about a start, so it reports
    no outcome.

    Play from the true start instead goes on with its next life, as it will in an evaluation. For learning,
    each life is an episode.
    """

    def __init__(self, game: Game, task: BackwardTask) -> None:
        self._game = game
        self._task = task
        self._settings = task.settings
        self._readers = [CellReader(cells, game.simulator) for cells in task.cells]
        self._moments: deque[_Moment] = deque(maxlen=RETRY_MOMENTS)
        self._pictures: deque[Picture] = deque(maxlen=HISTORY)
        self._has_died = False
        self._progress = _Progress(0, 0, 0.0)
        self._last_step = inf
        self._next_life: Step | None = None

    def reset(self) -> Step:
        # The latest moment is mostly too late to escape from.
        choices = len(self._moments) - 1
        if self._next_life is not None:
            step, self._next_life = self._next_life, None
        elif self._has_died and choices > 0 and self._game.random.random() < self._settings.retry_share:
            self._last_step = self._progress.steps + RETRY_STEPS_PAST_DEATH
            for _ in range(self._game.random.randint(1, choices)):
                self._moments.pop()
            self._is_outcome_due, self._is_true_start = False, False
            step = self._take_up(self._moments[-1])
        else:
            step = self._begin()
        self._extra_steps: int | None = None
        self._has_died = False
        step.temperature = self._temperature()
        return step

    def _begin(self) -> Step:
        game, starts = self._game, self._task.starts
        (chosen,) = game.random.choices(starts, [start.weight for start in starts])
        self._demo = chosen.demo
        self._table, self._course = table, course = self._task.demos[chosen.demo]
        self._start = start = game.random.choice(chosen.positions)
        self._first_goal = bisect_right(course.goals, start)
        self._last_step, self._is_outcome_due, self._is_true_start = inf, True, start == 0
        self._lives_lost = 0
        self._moments.clear()
        progress = _Progress(start, self._first_goal, float(course.scores[start]))
        if landmarks := self._task.landmarks.get(chosen.demo):
            progress.way = landmarks.way(self._first_goal, int(table.keys[start]))
        if start > 0:
            held = game.spaces.to_simulator(table.actions[start - 1])
            return self._take_up(
                _Moment(table.snapshot(start), held, table.history(start), table.vectors[start], progress)
            )
        step = game.reset(game.new_seed())
        progress.score += step.reward
        self._progress, self._pictures = progress, deque([step.picture], HISTORY)
        return step

    def _take_up(self, moment: _Moment) -> Step:
        self._game.restore(moment.snapshot, moment.held)
        self._progress, self._pictures = replace(moment.progress), deque(moment.pictures, HISTORY)
        return Step(moment.pictures[-1], moment.vector, earlier_pictures=moment.pictures[:-1])

    def step(self, action: Any) -> Step:
        game, progress = self._game, self._progress
        step = game.step(game.spaces.to_simulator(action))
        progress.score += step.reward
        progress.clock += 1
        progress.steps += 1
        progress.steps_since_goal += 1
        self._pictures.append(step.picture)
        failed = False
        if self._extra_steps is None:
            failed = self._follow_course(step)
        else:
            self._extra_steps -= 1
            step.truncated |= self._extra_steps <= 0
        step.reward = self._task.scale(step.reward) + failed * self._task.scale.failure
        if not self._has_died:
            step.reward += self._settings.landmark_reward * self._pass_landmarks()
        step.terminated |= failed
        step.truncated |= progress.steps >= self._last_step
        step.temperature = self._temperature()

        if self._settings.retry_share and progress.steps % RETRY_SPACING == 0 and not step.terminated:
            snapshot = game.simulator.snapshot()
            self._moments.append(
                _Moment(snapshot, game.held, list(self._pictures), step.vector, replace(progress))
            )
        return step

    def _follow_course(self, step: Step) -> bool:
        """Pass goals and report the outcome once it is known. Returns whether the episode has failed."""
        course, goals, progress = self._course, self._course.goals, self._progress
        while progress.goal < len(goals) and course.reaches(
            goals[progress.goal], self._start, progress.score, step
        ):
            progress.clock, progress.steps_since_goal = goals[progress.goal], 0
            progress.goal += 1
        passed = progress.goal - self._first_goal
        matched = progress.goal == len(goals)
        self._has_died = not matched and (step.terminated or self._has_lost_a_life())
        failed = not (matched or step.terminated or step.truncated) and (
            self._has_died
            or course.lags(self._start, progress.clock, progress.steps_since_goal, progress.score)
        )
        if matched and self._settings.extra_steps:
            self._extra_steps = int(self._settings.extra_steps ** self._game.random.random())
        elif matched:
            step.terminated |= not step.truncated
        elif self._start > 0 and passed >= self._settings.goals_per_episode:
            step.truncated = True

        if failed and self._has_died and self._is_true_start:
            self._lives_lost += 1
            progress.way = progress.goal
            progress.clock, progress.steps_since_goal = [0, *goals][progress.goal], 0
            self._next_life = Step(step.picture, step.vector, earlier_pictures=list(self._pictures)[:-1])
            return True

        is_over = matched or failed or step.terminated or step.truncated
        if self._is_outcome_due and (is_over or (passed and self._start > 0)):
            step.record = Outcome(self._demo, self._start, passed > 0, matched, progress.score)
            self._is_outcome_due = False
        return failed

    def _pass_landmarks(self) -> float:
        """How much further along the demo this step has got than any before it."""
        landmarks, progress = self._task.landmarks.get(self._demo), self._progress
        if landmarks is None:
            return 0.0
        gain = max(landmarks.way(progress.goal, self._readers[self._demo].key()) - progress.way, 0)
        progress.way += gain
        return gain

    def _has_lost_a_life(self) -> bool:
        if not self._settings.end_on_life_loss:
            return False
        fewest = self._table.lives[self._start : self._course.goals[self._progress.goal] + 1].min()
        return bool(self._game.simulator.lives() < fewest - self._lives_lost)

    def _temperature(self) -> float:
        if self._progress.steps < self._settings.warm_up_steps:
            return WARM_UP_TEMPERATURE
        return self._settings.true_start_temperature if self._is_true_start else 1.0


class FreePlay:
    """Ordinary episodes, which the paper calls the empty demonstration."""

    def __init__(self, game: Game, scale: RewardScale) -> None:
        self._game = game
        self._scale = scale

    def reset(self) -> Step:
        step = self._game.reset(self._game.new_seed())
        self._score = step.reward
        return step

    def step(self, action: Any) -> Step:
        step = self._game.step(self._game.spaces.to_simulator(action))
        self._score += step.reward
        step.reward = self._scale(step.reward)
        step.truncated |= len(self._game.executed) >= MAX_FREE_PLAY_FRAMES
        if step.terminated or step.truncated:
            step.record = Outcome(None, 0, False, False, self._score)
        return step
