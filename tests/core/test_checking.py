"""Environments with one planted fault each, and what the check says about them."""

import random

import gymnasium
import numpy as np
import pytest

from goexplore.checking import require_determinism
from goexplore.errors import InvalidInputError
from goexplore.examination import examine
from goexplore.registry import load_plugins
from goexplore.representations.choice import default_cells
from goexplore.representations.functions import cell_function
from goexplore.simulators import make_simulator
from goexplore.simulators.names import find_environment


class Walk(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1000, 1000, (1,), int)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = 0
        return np.array([self.x]), {}

    def step(self, action):
        self.x += 2 * action - 1 + self.gust()
        return np.array([self.x]), 0, False, False, {}

    def gust(self):
        return 0


class SeededWind(Walk):
    def gust(self):
        return self.np_random.integers(2)


class PrivateWind(Walk):
    def gust(self):
        return random.SystemRandom().randrange(2)


class RareGlobalWind(Walk):
    def gust(self):
        return np.random.random() < 1e-9


class RareGlobalStart(Walk):
    def reset(self, **keywords):
        self.is_cursed = random.random() < 1e-9
        return super().reset(**keywords)


class Tiring(Walk):
    steps = 0

    def gust(self):
        self.steps += 1
        return self.steps > 150


class Restorable(SeededWind):
    def get_state(self):
        return self.x

    def set_state(self, state):
        self.x = state


class HalfSaved(Restorable):
    def reset(self, **keywords):
        self.steps = 0
        return super().reset(**keywords)

    def gust(self):
        self.steps += 1
        return self.steps % 7 == 0


class Crashing(Walk):
    def gust(self):
        return 1 // 0


class Generous(Walk):
    def step(self, action):
        return np.array([0]), np.inf, False, False, {}


@pytest.fixture
def environment_of():
    def find(env):
        gymnasium.register("Own-v0", env)
        return find_environment("Own-v0", 1, 0, {})

    yield find
    del gymnasium.registry["Own-v0"]


@pytest.mark.parametrize("env", [Walk, SeededWind, Restorable])
def test_randomness_that_follows_the_seed_counts_as_deterministic(environment_of, env):
    environment = environment_of(env)
    require_determinism(environment, "grid", {})
    assert make_simulator(environment).traits.keeps_snapshots == (env is Restorable)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (PrivateWind, "repeat test .*observation differs.*self.np_random.*--return policy"),
        (RareGlobalWind, "repeat test .*global generator"),
        (RareGlobalStart, "repeat test .*global generator"),
        (Tiring, "reset test .*Make reset set everything"),
        (HalfSaved, "restore test .*get_state and set_state"),
        (Crashing, r"raised ZeroDivisionError.* in test_checking.py, line \d+"),
        (Generous, "reward of inf"),
    ],
)
def test_the_quick_check_names_the_fault_and_the_cure(environment_of, env, message):
    gymnasium.make("LunarLander-v3")  # what else a process has played must not hide a fault
    with pytest.raises(InvalidInputError, match=message):
        require_determinism(environment_of(env), "grid", {})


def test_a_cell_function_with_a_memory_is_caught(environment_of):
    calls = iter(range(10**9))
    cell_function("counting")(lambda: next(calls))
    with pytest.raises(InvalidInputError, match="current state alone"):
        require_determinism(environment_of(Walk), "counting", {})


def statuses(name, plugins=(), cells=None, **cell_options):
    environment = find_environment(name, 4, 0, {})
    cells = cells or default_cells(make_simulator(environment))
    return {found.test: found.status for found in examine(environment, cells, cell_options, 200, plugins)}


def test_the_full_check_passes_a_game_and_warns_of_luck_and_coarse_cells():
    assert set(statuses("montezuma_revenge", cells="fixed").values()) == {"passed"}
    assert statuses("FrozenLake")["chance"] == "warning"
    car = statuses("MountainCar", bins=1)
    assert (car["chance"], car["cells"], car["picture"]) == ("passed", "warning", "passed")


def test_the_full_check_finds_what_differs_between_processes(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    plugin = tmp_path / "hashed.py"
    plugin.write_text(
        "from goexplore.representations.functions import cell_function\n"
        "cell_function('hashed')(lambda observation: hash(str(observation)))\n"
    )
    load_plugins([str(plugin)])
    found = statuses("Taxi", [str(plugin)], "hashed")
    assert (found["restore"], found["process"], found["chance"]) == ("passed", "failed", "passed")
