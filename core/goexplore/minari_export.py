"""Trajectories as a Minari dataset."""

import dataclasses
import importlib
import re
import shutil
import string
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ale_py
import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

import goexplore
from goexplore.client import Client
from goexplore.errors import InvalidInputError, missing_extra
from goexplore.models import Run
from goexplore.protocol import Route
from goexplore.returning import Returner
from goexplore.simulators import Simulator, make_simulator
from goexplore.simulators.gymnasium import GymnasiumSimulator
from goexplore.simulators.values import pack_values, unpack_values

_STEPS_AT_ONCE = 500
"""An Atari step takes 100 kB, so a long trajectory is written in pieces."""
_DATASET_NAME = re.compile(r"[-\w]+-v\d+")


def write_minari(client: Client, run: Run, cell_id: int, path: Path, top: int = 1) -> None:
    """One episode for the cell, and one for each of the next `top` - 1 cells by score.

    `path` becomes the dataset's folder, which `minari.load_dataset` finds under `MINARI_DATASETS_PATH`.
    """
    try:
        importlib.import_module("h5py")
        import minari
        from minari.dataset.minari_storage import MinariStorage
    except ImportError:
        raise missing_extra("This export", "minari") from None
    if not _DATASET_NAME.fullmatch(path.name):
        raise InvalidInputError(f"Minari needs a name with a version, such as best-v0, not {path.name!r}.")
    if path.exists():
        raise InvalidInputError(f"{path} exists already; remove it or raise its version.")
    others = client.cells(run.id, where=["length>0"], limit=top).cells
    cell_ids = [cell_id, *(cell.id for cell in others if cell.id != cell_id)][:top]
    routes = [client.route(run.id, cell) for cell in cell_ids]
    if not routes[0].actions:
        raise InvalidInputError(f"Cell {cell_id} is the start, so its trajectory has no steps.")

    returner = Returner(make_simulator(run.environment), client.root(run.id))
    observation_space, action_space, spec = _describe(returner.simulator)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as unfinished:
        data = Path(unfinished, "data").resolve()
        storage = MinariStorage.new(data, observation_space, action_space, spec, jpeg_encoding=False)
        storage.update_metadata(
            {
                "dataset_id": path.name,
                "minari_version": minari.__version__,
                "algorithm_name": f"Go-Explore (goexplore {goexplore.__version__})",
                "description": f"Trajectories found by search in the run {run.name}, not played by a policy.",
            }
        )
        for number, route in enumerate(routes):
            seed: int | None = run.environment.seed if route.seed is None else route.seed
            for piece in _replay(returner, route, observation_space):
                storage.update_episodes([minari.data_collector.EpisodeBuffer(number, seed, **piece)])
                seed = None  # only the first piece may bring it
        storage.update_metadata({"dataset_size": storage.get_size()})
        path.mkdir()
        shutil.move(data, path)


def _describe(simulator: Simulator) -> tuple[gymnasium.Space[Any], gymnasium.Space[Any], EnvSpec | None]:
    """The spaces, and the stock environment that `recover_environment` makes."""
    environment = simulator.environment
    if isinstance(simulator, GymnasiumSimulator):
        spec = gymnasium.spec(environment.name)
        options = {name: value for name, value in environment.options.items() if name != "max_episode_steps"}
        spec = dataclasses.replace(spec, kwargs=spec.kwargs | options, max_episode_steps=simulator.time_limit)
        # Minari stores an environment by its import path, which a class from a plug-in file lacks.
        stored = spec if isinstance(spec.entry_point, str) else None
        return _storable(simulator.observation_space), simulator.action_space, stored
    gymnasium.register_envs(ale_py)
    spec = gymnasium.spec(f"ALE/{environment.name.title().replace('_', '')}-v5")
    env = gymnasium.make(spec, frameskip=environment.frame_skip, repeat_action_probability=0.0)
    env.close()
    return env.observation_space, env.action_space, env.spec


def _storable(space: gymnasium.Space[Any]) -> gymnasium.Space[Any]:
    """Minari does not know MiniGrid's space of missions, which are text."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict({name: _storable(part) for name, part in space.items()})
    return spaces.Text(1000, charset=string.printable) if type(space).__name__ == "MissionSpace" else space


def _replay(returner: Returner, route: Route, space: gymnasium.Space[Any]) -> Iterator[dict[str, Any]]:
    simulator = returner.simulator
    own_action = simulator.own_action if isinstance(simulator, GymnasiumSimulator) else int
    actions = simulator.traits.actions.decode(route.actions)
    returner.go_to_root(route.seed)
    observations = [pack_values(simulator.observation())]  # as bytes, since environments reuse their arrays
    for first in range(0, len(actions), _STEPS_AT_ONCE):
        piece = actions[first : first + _STEPS_AT_ONCE]
        rewards, terminations = [], []
        for action in piece:
            reward, has_ended = simulator.step(action)
            observations.append(pack_values(simulator.observation()))
            rewards.append(reward)
            terminations.append(has_ended and not simulator.is_truncated())
        is_cut_off = first + len(piece) == len(actions) and not terminations[-1]
        yield {
            "observations": _columns(space, [unpack_values(packed) for packed in observations]),
            "actions": np.array([own_action(action) for action in piece]),
            "rewards": rewards,
            "terminations": terminations,
            "truncations": [False] * (len(piece) - 1) + [is_cut_off],
        }
        observations = []


def _columns(space: gymnasium.Space[Any], values: Sequence[Any]) -> Any:
    """A sequence of nested observations as a nest of sequences."""
    if isinstance(space, spaces.Dict):
        return {name: _columns(part, [value[name] for value in values]) for name, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_columns(part, [value[index] for value in values]) for index, part in enumerate(space))
    return list(values) if isinstance(space, spaces.Text) else np.array(values, space.dtype)
