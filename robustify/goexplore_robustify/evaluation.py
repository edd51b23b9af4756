"""Policy scores: episodes from the true start, with sticky actions and no-ops."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

import msgspec
import numpy as np

from goexplore.environment import Environment
from goexplore.job_protocol import Played
from goexplore.training_settings import PlaySettings
from goexplore_robustify.acting import Actor
from goexplore_robustify.devices import Machine
from goexplore_robustify.game import Game
from goexplore_robustify.networks import ActorCritic
from goexplore_robustify.pool import GROUPS, Pool, Step


@dataclass
class EvaluationTask:
    """Episode i is played by environment i modulo `environments`, so each that starts also counts.
    Taking the first to finish instead would favour short ones."""

    environment: Environment
    play: PlaySettings
    episodes: int
    max_frames: int
    temperature: float
    seed: int
    environments: int = 1

    def make_episodes(self, index: int) -> "EvaluationEpisodes":
        return EvaluationEpisodes(self, range(index, self.episodes, self.environments))

    def receive(self, message: Any) -> None:
        """Nothing changes during an evaluation."""


class EvaluationEpisodes:
    def __init__(self, task: EvaluationTask, indices: range) -> None:
        self._task = task
        self._game = Game(task.environment, task.play, Random())
        self._waiting = iter(indices)
        self._idle = Step(*self._game.observe())

    def reset(self) -> Step:
        self._index = next(self._waiting, None)
        if self._index is None:
            return self._idle
        self._game.random.seed(f"evaluate {self._task.seed} {self._index}")
        self._seed = self._game.new_seed()
        step = self._game.reset(self._seed)
        self._score = step.reward
        step.temperature = self._task.temperature
        return step

    def step(self, action: Any) -> Step:
        if self._index is None:
            return self._idle
        game = self._game
        step = game.step(game.spaces.to_simulator(action))
        self._score += step.reward
        step.temperature = self._task.temperature
        frames = len(game.executed)
        cut_short = frames >= self._task.max_frames and not (step.terminated or step.truncated)
        step.truncated |= cut_short
        if step.terminated or step.truncated:
            actions = game.spaces.actions.encode(game.executed)
            step.record = Played(self._index, self._seed, self._score, frames, cut_short, actions)
        return step


def play_episodes(network: ActorCritic, task: EvaluationTask, machine: Machine) -> Iterator[list[Played]]:
    """Yields the episodes that each step finishes, which is mostly none, until all are played."""
    machine.configure_torch()
    task.environments = min(machine.environments, task.episodes + task.episodes % GROUPS)
    with Pool(task, network.spaces, task.environments, machine.processes, machine.plugins) as pool:
        actor = Actor(pool, network.to(machine.device), np.random.default_rng(task.seed))
        remaining = task.episodes
        while remaining:
            with actor.lane.use():
                actor.step()
            played = msgspec.convert(pool.take_records(), list[Played])
            remaining -= len(played)
            yield played
