"""Adds a known way through an environment to a run's archive."""

import secrets
from collections.abc import Sequence
from math import ceil, isclose
from typing import NamedTuple

from goexplore.action_files import ActionFile, interpret
from goexplore.client import Client
from goexplore.environment import Action
from goexplore.errors import ConflictError, InvalidInputError
from goexplore.merge import END_KEY, digest
from goexplore.models import Run
from goexplore.protocol import ROOT_SEGMENT, Find, Report, Segment
from goexplore.representations import make_representation
from goexplore.representations.features import FeatureReader
from goexplore.returning import Returner
from goexplore.simulators import make_simulator
from goexplore.simulators.names import find_environment

_FINDS_PER_REPORT = 2000


class Imported(NamedTuple):
    score: float
    steps: int
    unused_steps: int
    """Actions that came after the episode's end."""
    added: int
    improved: int


def import_actions(client: Client, run: Run, file: ActionFile, by_position: bool = False) -> Imported:
    """Play the actions from the root, and offer the archive every cell on the way. No frames are spent."""
    actions = _actions_for(run, file, by_position)
    returner = Returner(make_simulator(run.environment), client.root(run.id))
    if (ours := returner.simulator.traits.fingerprint) != run.traits.fingerprint:
        raise ConflictError(f"This machine has {ours}, but the run needs {run.traits.fingerprint}.")
    finds, score, steps = _play(run, returner, actions)
    if file.score is not None and not isclose(score, file.score, rel_tol=1e-6, abs_tol=1e-6):
        raise InvalidInputError(f"The actions score {score:g} here, but the file says {file.score:g}.")

    added = improved = 0
    finds.sort(key=lambda find: find.length)
    for first in range(0, len(finds), _FINDS_PER_REPORT):
        part = finds[first : first + _FINDS_PER_REPORT]
        segment = Segment(ROOT_SEGMENT, 0, run.traits.actions.encode(actions[: part[-1].length]))
        report = Report(secrets.token_hex(8), "import", run.key_version, 0, [segment], part)
        receipt = client.report(run.id, report)
        added, improved = added + receipt.added, improved + receipt.improved
    return Imported(score, steps, len(actions) - steps, added, improved)


def _actions_for(run: Run, file: ActionFile, by_position: bool) -> list[Action]:
    """The file's actions at the run's frame skip, unless they were played somewhere else."""
    environment = run.environment
    facts = {
        "environment": (file.env and find_environment(file.env, 1, 0, {}).name, environment.name),
        "seed": (None if environment.family == "atari" else file.seed, environment.seed),
        "env_options": (file.env_options, environment.options),
    }
    for name, (theirs, ours) in facts.items():
        if theirs not in (None, ours):
            raise InvalidInputError(f"The file has the {name} {theirs!r}, but the run has {ours!r}.")
    repeats, remainder = divmod(file.frame_skip or run.settings.frame_skip, environment.frame_skip)
    if remainder or not 0 < repeats <= 16:
        raise InvalidInputError(
            f"The file has {file.frame_skip} frames a step, but the run has {environment.frame_skip}."
        )
    actions = interpret(file.actions, run.traits.actions, by_position)
    # An export begins with the steps that lead from a loaded ROM to the root.
    exported = len(run.traits.setup_actions) if file.format_version else 0
    return [action for action in actions[exported:] for _ in range(repeats)]


def _play(run: Run, returner: Returner, actions: Sequence[Action]) -> tuple[list[Find], float, int]:
    simulator, traits = returner.simulator, run.traits
    representation = make_representation(run.settings.cells or "", run.cell_options, simulator)
    features = FeatureReader(representation)
    max_length = ceil(run.settings.max_episode_frames / run.environment.frame_skip)
    finds: dict[int, Find] = {}
    score, length = 0.0, 0
    returner.go_to_root()
    for length, action in enumerate(actions, 1):
        reward, has_ended = simulator.step(action)
        score += reward
        has_ended = has_ended or length >= max_length
        raw_key = None if has_ended else representation.key()
        key = END_KEY if has_ended else None if raw_key is None else digest(raw_key)
        if key is not None and (key not in finds or score > finds[key].score):
            snapshot = returner.snapshots.pack(simulator.snapshot()) if traits.keeps_snapshots else None
            frame = returner.frames.pack(simulator.frame().to_bytes()) if traits.has_pictures else None
            finds[key] = Find(key, score, length, 0, features.read(), snapshot, frame)
        if has_ended:
            break
    return list(finds.values()), score, length
