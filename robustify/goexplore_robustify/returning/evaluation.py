"""How reliably a run's policy returns to a cell."""

import json
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import msgspec
import numpy as np

from goexplore.client import Client
from goexplore.errors import ConflictError, InvalidInputError
from goexplore.models import Run
from goexplore.training_settings import NetworkSettings
from goexplore_robustify.acting import Actor
from goexplore_robustify.devices import Machine
from goexplore_robustify.policy import unpack_tensors
from goexplore_robustify.pool import GROUPS, Pool, Step
from goexplore_robustify.returning.episodes import Briefing, Journey, ReturnEpisodes, ReturnTask
from goexplore_robustify.returning.guide import Guide
from goexplore_robustify.returning.network import RouteNetwork
from goexplore_robustify.returning.trails import TrailBook

TEMPERATURE = 0.5
"""As in every evaluation, logits are doubled. Entropy is still injected when a cell is overdue."""


class Returns(NamedTuple):
    cell: int
    episodes: int
    arrived: int
    mean: float
    """A policy score: each episode counts up to its arrival or its failure."""
    scores: list[float]


class _Trials:
    """Every episode that starts also counts. Taking the first to finish would favour short ones."""

    def __init__(self, task: ReturnTask, episodes: int, environments: int) -> None:
        self._task, self._episodes, self._environments = task, episodes, environments

    def make_episodes(self, index: int) -> "_Limited":
        count = len(range(index, self._episodes, self._environments))
        return _Limited(self._task.make_episodes(index), count)

    def receive(self, message: Any) -> None:
        """Nothing changes during an evaluation."""


class _Limited:
    def __init__(self, episodes: ReturnEpisodes, count: int) -> None:
        self._episodes, self._left = episodes, count

    def reset(self) -> Step:
        self._left -= 1
        self._first = self._episodes.reset()
        return self._first

    def step(self, action: Any) -> Step:
        return self._episodes.step(action) if self._left >= 0 else self._first


def evaluate_returns(
    client: Client,
    run: Run,
    cell_id: int | None = None,
    episodes: int = 100,
    seed: int = 0,
    cores: int | None = None,
    plugins: Sequence[str] = (),
) -> Returns:
    """Play from the start, under the run's sticky actions and no-ops, to its best cell or another."""
    if run.settings.return_by == "restore":
        raise InvalidInputError(f"The run {run.name!r} restores its cells; robustify it to get a policy.")
    if (checkpoint := client.return_policy(run.id)) is None:
        raise ConflictError(f"The run {run.name!r} has not saved a policy yet.")
    tensors, description = unpack_tensors(checkpoint)
    guide = Guide(run, TrailBook.from_tensors(tensors))
    cell = client.cell(run.id, run.best_cell if cell_id is None else cell_id)
    target = guide.target_of(cell, partial(client.route, run.id, cell.id))
    if not target.route:
        raise InvalidInputError(f"Cell {cell.id} is where episodes start, so there is no way to follow.")

    machine = Machine.find("auto", cores, plugins)
    machine.configure_torch()
    spaces = guide.walker.game.spaces
    network = RouteNetwork(spaces, NetworkSettings(**json.loads(description)["network"]), guide.walker.goals)
    network.load_state_dict({name: tensors[f"network.{name}"] for name in network.state_dict()})
    task = ReturnTask(run, guide.settings, seed, False, TEMPERATURE, Briefing([target], None, 0))
    environments = min(machine.environments, episodes + episodes % GROUPS)
    journeys: list[Journey] = []
    trials = _Trials(task, episodes, environments)
    with Pool(trials, spaces, environments, machine.processes, machine.plugins) as pool:
        actor = Actor(pool, network.to(machine.device), np.random.default_rng(seed))
        while len(journeys) < episodes:
            with actor.lane.use():
                actor.step()
            journeys += msgspec.convert(pool.take_records(), list[Journey])
    scores = [journey.score for journey in journeys]
    return Returns(cell.id, episodes, sum(journey.has_arrived for journey in journeys), fmean(scores), scores)
