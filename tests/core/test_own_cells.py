"""MiniGrid cells, MuJoCo cells and cell functions."""

import numpy as np
import pytest

from goexplore.errors import InvalidInputError
from goexplore.representations import make_representation
from goexplore.representations.choice import default_cells
from goexplore.representations.functions import DEFAULT_CELLS, cell_function
from goexplore.simulators import make_simulator
from goexplore.simulators.names import find_environment

PICK_UP, DROP, TOGGLE = 3, 4, 5


def simulate(name):
    return make_simulator(find_environment(name, 4, 0, {}))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("pong", "downscaled"),
        ("Taxi", "grid"),
        ("MiniGrid-Empty-5x5", "minigrid"),
        ("BabyAI-GoToLocal", "minigrid"),
        ("Hopper", "mujoco"),
    ],
)
def test_each_family_has_its_default(name, cells):
    simulator = simulate(name)
    assert default_cells(simulator) == cells
    representation = make_representation(cells, {}, simulator)
    assert len(representation.features()) == len(representation.feature_names)


def test_minigrid_cells_tell_apart_each_stage_of_the_task():
    simulator = simulate("MiniGrid-ObstructedMaze-1Dlh")
    cells, env = make_representation("minigrid", {}, simulator), simulator.env
    root, target = simulator.snapshot(), env.obj

    def use(kind, action):
        """Stand west of the object and act on it."""
        place = next(i for i, tile in enumerate(env.grid.grid) if tile and tile.type == kind)
        env.agent_pos, env.agent_dir = (place % env.width - 1, place // env.width), 0
        before = cells.key()
        simulator.step(action)
        assert cells.key() != before
        return cells.features()[3:]

    stages = [use("box", TOGGLE), use("key", PICK_UP), use("door", TOGGLE)]
    assert [(bool(carrying), unlocked, moved) for carrying, unlocked, moved in stages] == [
        (False, 0, 1),
        (True, 0, 1),
        (True, 1, 1),
    ]
    simulator.restore(root)
    assert [use("box", TOGGLE), use("key", PICK_UP), use("door", TOGGLE)] == stages
    assert target in env.grid.grid


def test_mujoco_cells_follow_the_position_that_observations_omit():
    simulator = simulate("Ant")
    cells = make_representation("mujoco", {"size": 1}, simulator)
    simulator.env.data.qpos[:3] = 7.5, -0.5, 0.7
    assert cells.features() == [7, -1, 0]


@pytest.mark.parametrize("cells", ["minigrid", "mujoco", "grid"])
def test_cells_for_another_family_are_refused(cells):
    with pytest.raises(InvalidInputError, match="pong"):
        make_representation(cells, {}, simulate("pong"))


def test_a_cell_function_gets_what_it_names_and_its_whole_numbers_are_features():
    @cell_function("own", default_for="Taxi-Own")
    def own(obs, env, scale=100):
        return {"x": np.int64(obs) // scale, "state": env.s, "note": "text", "share": 0.5}

    simulator = simulate("Taxi")
    cells = make_representation("own", {}, simulator)
    assert DEFAULT_CELLS["Taxi-Own"] == "own"
    assert cells.feature_names == ["x", "state"]
    assert cells.features() == [simulator.env.s // 100, simulator.env.s]

    cell_function("memory")(lambda ram: {"room": ram[3]})
    assert make_representation("memory", {}, simulate("montezuma_revenge")).features() == [1]


def test_equal_values_share_a_cell_and_none_has_no_cell():
    values = iter([0, (3, 1), [3.0, True], np.array([3, 1], np.uint8), (3, 1.5), None])
    cell_function("listed")(lambda: next(values))
    cells = make_representation("listed", {}, simulate("Taxi"))
    first, second, third, other, dying = (cells.key() for _ in range(5))
    assert first == second == third != other
    assert dying is None
