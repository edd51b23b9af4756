"""The episodes of the backward algorithm, as the pool's processes play them."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from goexplore.environment import Environment
from goexplore.training_settings import CurriculumSettings, PlaySettings
from goexplore_robustify.course import Course, RewardScale
from goexplore_robustify.curriculum import Outcome, StartRange
from goexplore_robustify.demos import DemoTable
from goexplore_robustify.game import Game
from goexplore_robustify.pool import Episodes, Step

WARM_UP_TEMPERATURE = 2.0
MAX_FREE_PLAY_FRAMES = 108_000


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
    starts: list[StartRange] = field(default_factory=list)

    @cached_property
    def demos(self) -> list[tuple[DemoTable, Course]]:
        tables = map(DemoTable.open, self.folders)
        return [(table, Course(table.scores, self.settings, bool(table.truncated[-1]))) for table in tables]

    def make_episodes(self, index: int) -> Episodes:
        game = Game(self.environment, self.play, Random(f"train {self.seed} {index}"))
        return FreePlay(game, self.scale) if index < self.free_players else BackwardEpisodes(game, self)

    def receive(self, message: Any) -> None:
        self.starts = msgspec.convert(message, list[StartRange])


class BackwardEpisodes:
    """Each starts somewhere in a demo and lasts for as long as it keeps up with it."""

    def __init__(self, game: Game, task: BackwardTask) -> None:
        self._game = game
        self._task = task
        self._settings = task.settings

    def reset(self) -> Step:
        game, starts = self._game, self._task.starts
        (chosen,) = game.random.choices(starts, [start.weight for start in starts])
        self._demo = chosen.demo
        self._table, self._course = table, course = self._task.demos[chosen.demo]
        self._start = self._clock = start = game.random.randint(chosen.first, chosen.last)
        self._first_goal = self._goal = bisect_right(course.goals, start)
        self._steps = self._steps_since_goal = 0
        self._extra_steps: int | None = None
        if start == 0:
            step = game.reset(game.new_seed())
        else:
            game.restore(table.snapshot(start), held=game.spaces.to_simulator(table.actions[start - 1]))
            step = Step(table.pictures[start], table.vectors[start])
            step.earlier_pictures = table.earlier_pictures(start)
        self._score = float(course.scores[start]) + step.reward
        step.temperature = self._temperature()
        return step

    def step(self, action: Any) -> Step:
        step = self._game.step(self._game.spaces.to_simulator(action))
        self._score += step.reward
        self._clock += 1
        self._steps += 1
        self._steps_since_goal += 1
        failed = False
        if self._extra_steps is None:
            failed = self._follow_course(step)
        else:
            self._extra_steps -= 1
            step.truncated |= self._extra_steps <= 0
        step.reward = self._task.scale(step.reward) + failed * self._task.scale.failure
        step.terminated |= failed
        step.temperature = self._temperature()
        return step

    def _follow_course(self, step: Step) -> bool:
        """Pass goals and report the outcome once it is known. Returns whether the episode has failed."""
        course, goals = self._course, self._course.goals
        was_decided = self._start > 0 and self._goal > self._first_goal
        while self._goal < len(goals) and course.reaches(goals[self._goal], self._start, self._score, step):
            self._clock, self._steps_since_goal = goals[self._goal], 0
            self._goal += 1
        passed = self._goal - self._first_goal
        matched = self._goal == len(goals)
        failed = not (matched or step.terminated or step.truncated) and (
            self._has_lost_a_life()
            or course.lags(self._start, self._clock, self._steps_since_goal, self._score)
        )
        if matched and self._settings.extra_steps:
            self._extra_steps = int(self._settings.extra_steps ** self._game.random.random())
        elif matched:
            step.terminated |= not step.truncated
        elif self._start > 0 and passed >= self._settings.goals_per_episode:
            step.truncated = True

        is_over = matched or failed or step.terminated or step.truncated
        if not was_decided and (is_over or (passed and self._start > 0)):
            step.record = Outcome(self._demo, self._start, passed > 0, matched, self._score)
        return failed

    def _has_lost_a_life(self) -> bool:
        if not self._settings.end_on_life_loss:
            return False
        fewest = self._table.lives[self._start : self._course.goals[self._goal] + 1].min()
        return bool(self._game.simulator.lives() < fewest)

    def _temperature(self) -> float:
        if self._steps < self._settings.warm_up_steps:
            return WARM_UP_TEMPERATURE
        return self._settings.true_start_temperature if self._start == 0 else 1.0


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
