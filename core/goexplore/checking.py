"""Tests of what exploration assumes: that an environment repeats itself and can be restored."""

import random
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest as digest

from goexplore.environment import Action, Environment
from goexplore.errors import GoExploreError, InvalidInputError
from goexplore.representations import Representation, make_representation
from goexplore.simulators import make_simulator
from goexplore.simulators.values import pack_values

_EPISODE_STEPS = 200
_RESTORES = 3
_QUICK_STEPS = 400
_USE_POLICY = "or explore with --return policy, which never restores"
_SEED_IT = f"Call super().reset(seed=seed) and draw every random number from self.np_random, {_USE_POLICY}."
_SAVE_IT = (
    "Make get_state and set_state cover everything that changes, "
    "or remove both, and cells will be reached by replay."
)


class Finding(NamedTuple):
    test: str
    status: Literal["passed", "warning", "failed"]
    detail: str
    advice: str = ""


class Step(NamedTuple):
    """What one step showed. The field names appear in messages."""

    observation: int
    reward: float
    ending: bool
    snapshot: int
    cell: bytes | None


class Episode(NamedTuple):
    seed: int
    start: int
    actions: list[Action]
    steps: list[Step]
    snapshots: list[bytes]
    """The state before each step."""
    global_draws: int | None
    """Where `random` and `numpy.random` stood afterwards, if the episode moved them."""


class Player:
    """One instance of the environment, with its cells."""

    def __init__(self, environment: Environment, cells: str, cell_options: Mapping[str, Any]) -> None:
        self.simulator = make_simulator(environment)
        self.representation: Representation = make_representation(cells, cell_options, self.simulator)

    def episode(self, seed: int, actions: Sequence[Action]) -> Episode:
        generators = _global_generators()
        self.simulator.reset(seed)
        return self.play(seed, actions, generators)

    def play(self, seed: int, actions: Sequence[Action], generators: int | None = None) -> Episode:
        simulator = self.simulator
        start, generators = self._seen(), generators or _global_generators()
        steps, snapshots = [], [simulator.snapshot()]
        for action in actions:
            reward, ended = simulator.step(action)
            if not isfinite(reward):
                raise InvalidInputError(f"{simulator.environment.name} paid a reward of {reward}.")
            snapshots.append(simulator.snapshot())
            # Some Atari games round a clock when they save, which changes nothing in play.
            saved = 0 if simulator.ram() else digest(snapshots[-1])
            steps.append(Step(self._seen(), reward, ended, saved, self.representation.key()))
            if ended:
                break
        moved = _global_generators()
        draws = None if moved == generators else moved
        return Episode(seed, start, list(actions[: len(steps)]), steps, snapshots[:-1], draws)

    def _seen(self) -> int:
        return digest(self.simulator.ram() or pack_values(self.simulator.observation()))


def _global_generators() -> int:
    _, words, position, *_ = np.random.get_state()
    return digest(pack_values([words, position, hash(random.getstate()[1])]))


def record(player: Player, seed: int, steps: int) -> list[Episode]:
    """Random episodes, the first of them from `seed`."""
    chooser, space = random.Random(seed), player.simulator.traits.actions
    episodes: list[Episode] = []
    while steps > 0:
        actions: list[Action] = []
        while len(actions) < min(steps, _EPISODE_STEPS):
            actions += [space.sample(chooser)] * chooser.choice((1, 1, 1, 8))
        episodes.append(player.episode(seed + len(episodes), actions[:_EPISODE_STEPS]))
        steps -= len(episodes[-1].steps)
    return episodes


def difference(expected: Episode, found: Episode, skipped: int = 0) -> str | None:
    """The first way in which `found`, which began `skipped` steps in, departs from `expected`."""
    if not skipped and expected.start != found.start:
        return "the first observation differs"
    for number, pair in enumerate(zip(expected.steps[skipped:], found.steps, strict=False), 1):
        for name, first, second in zip(Step._fields, *pair, strict=True):
            # A few Atari games draw their first frame from leftovers.
            if first != second and (name, number) != ("cell", 1):
                return f"the {name} differs at step {number}"
    if found.global_draws not in (None, expected.global_draws):
        return "it draws from the global generator of random or numpy.random"
    return None


def check_episodes(make_player: Callable[[], Player], episodes: list[Episode]) -> Iterator[Finding]:
    """Play recorded episodes again in other ways. Each test assumes that those before it passed."""
    steps = sum(len(episode.steps) for episode in episodes)
    player = make_player()
    problem = difference(episodes[0], player.episode(episodes[0].seed, episodes[0].actions))
    advice = _SEED_IT
    if problem and problem.startswith("the cell"):
        advice = "Make the cell function depend on the current state alone."
    yield verdict("repeat", problem, "the same seed and actions in a new instance", advice)

    problems = (difference(old, player.episode(old.seed, old.actions)) for old in reversed(episodes))
    advice = f"Make reset set everything that an episode changes. {_SEED_IT}"
    yield verdict("reset", _first(problems), f"{steps} steps again, in a used instance", advice)

    chooser = random.Random(0)
    points = [(old, chooser.randrange(len(old.steps))) for old in episodes for _ in range(_RESTORES)]
    chooser.shuffle(points)

    def restored(episode: Episode, skipped: int) -> str | None:
        player.simulator.restore(episode.snapshots[skipped])
        return difference(episode, player.play(episode.seed, episode.actions[skipped:]), skipped)

    problem = _first(restored(*point) for point in points)
    advice = _SAVE_IT if player.simulator.traits.keeps_snapshots else _SEED_IT
    yield verdict("restore", problem, f"{len(points)} snapshots restored in another instance", advice)


def verdict(test: str, problem: str | None, what: str, advice: str) -> Finding:
    return Finding(test, "failed", f"{what}: {problem}", advice) if problem else Finding(test, "passed", what)


def _first(problems: Iterator[str | None]) -> str | None:
    return next(filter(None, problems), None)


def require_determinism(environment: Environment, cells: str, cell_options: Mapping[str, Any]) -> None:
    """The quick form of `goexplore check`. Atari games that would fail it are refused by name."""
    if environment.family == "atari":
        return

    def make_player() -> Player:
        return Player(environment, cells, cell_options)

    try:
        episodes = record(make_player(), environment.seed, _QUICK_STEPS)
        findings = check_episodes(make_player, episodes)
        failure = next((finding for finding in findings if finding.status == "failed"), None)
    except Exception as error:
        raise blame(environment, error) from error
    if failure:
        raise InvalidInputError(
            f"{environment.name} fails the {failure.test} test ({failure.detail}). {failure.advice}"
        )


def blame(environment: Environment, error: Exception) -> GoExploreError:
    """A fault in an environment or its cell function as one sentence, with the line that raised it."""
    if isinstance(error, GoExploreError):
        return error
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(place.filename).name}, line {place.lineno}"
    return InvalidInputError(f"Playing {environment.name} raised {error!r} in {where}.")
