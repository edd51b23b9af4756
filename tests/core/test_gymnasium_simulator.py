"""Every way in which a Gymnasium environment can restore wrongly."""

import subprocess
import sys
from random import Random

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.classic_control import MountainCarEnv

from goexplore.errors import InvalidInputError
from goexplore.simulators import make_simulator
from goexplore.simulators.gymnasium import MAX_FRAME_SIDE
from goexplore.simulators.names import find_environment
from goexplore.simulators.values import pack_values, unpack_values

RESTORED = [
    ("Acrobot", {}),
    ("CartPole", {}),
    ("MountainCar", {}),
    ("MountainCarContinuous", {}),
    ("Pendulum", {}),
    ("Blackjack-v1", {}),
    ("CliffWalkingSlippery", {}),
    ("FrozenLake8x8", {}),
    ("Taxi", {"is_rainy": True, "fickle_passenger": True}),
    ("MiniGrid-DoorKey-5x5", {}),
    ("MiniGrid-Dynamic-Obstacles-8x8", {}),
    ("MiniGrid-ObstructedMaze-1Dlhb", {}),
    ("MiniGrid-PutNear-6x6-N2", {}),
    ("Ant", {}),
    ("Hopper", {}),
    ("Humanoid", {}),
    ("Reacher", {}),
]
REPLAYED = [("BabyAI-GoToLocal", {}), ("LunarLander", {}), ("BipedalWalker", {})]


def simulate(name, seed=0, **options):
    return make_simulator(find_environment(name, 1, seed, options))


def play(simulator, actions):
    """Everything that each step shows, up to the end of the episode."""
    steps = []
    for action in actions:
        reward, ended = simulator.step(action)
        seen = pack_values(simulator.observation())
        steps.append((reward, ended, simulator.is_truncated(), seen, simulator.snapshot()))
        if ended:
            break
    return steps


@pytest.fixture
def register():
    def add(entry_point, **keywords):
        gymnasium.register("Own-v0", entry_point, **keywords)
        return "Own-v0"

    yield add
    del gymnasium.registry["Own-v0"]


@pytest.mark.parametrize(("name", "options"), RESTORED + REPLAYED)
def test_a_snapshot_continues_exactly_in_another_used_instance(name, options):
    first, second = simulate(name, **options), simulate(name, seed=99, **options)
    assert first.traits.keeps_snapshots == ((name, options) in RESTORED)
    random = Random(0)
    for seed in range(4):
        actions = [first.traits.actions.sample(random) for _ in range(60)]
        first.reset(seed)
        snapshots = [first.snapshot()]
        steps = play(first, actions)
        snapshots += [step[-1] for step in steps[:-1]]
        for start in random.sample(range(len(snapshots)), min(3, len(snapshots))):
            second.restore(snapshots[start])
            assert second.snapshot() == snapshots[start]
            assert start == 0 or pack_values(second.observation()) == steps[start - 1][3]
            assert play(second, actions[start:]) == steps[start:]


@pytest.mark.parametrize("name", ["MountainCarContinuous", "Taxi", "MiniGrid-DoorKey-5x5", "Hopper"])
def test_stored_actions_replay_on_stock_gymnasium(name):
    simulator = simulate(name, seed=3)
    space, random = simulator.traits.actions, Random(0)
    actions = [space.sample(random) for _ in range(30)]
    steps = play(simulator, actions)
    stock = gymnasium.make(simulator.environment.name)
    stock.reset(seed=3)
    for action, step in zip(space.decode(space.encode(actions)), steps, strict=False):
        observation, reward, *_ = stock.step(action)
        assert reward == step[0]
        np.testing.assert_equal(observation, unpack_values(step[3]))
        assert type(step[0]) is float


def test_the_time_limit_travels_with_the_snapshot():
    first, second = simulate("MountainCar"), simulate("MountainCar")
    first.play([1] * 198)
    second.restore(first.snapshot())
    assert [second.step(1), second.step(1)] == [(-1.0, False), (-1.0, True)]
    assert second.is_truncated()
    assert len(play(simulate("MountainCar", max_episode_steps=7), [1] * 300)) == 7
    assert len(play(simulate("MountainCar", max_episode_steps=-1), [1] * 300)) == 300


def test_a_true_ending_is_not_a_truncation_and_restoring_revives():
    simulator = simulate("CartPole")
    root = simulator.snapshot()
    steps = play(simulator, [1] * 50)
    assert steps[-1][:3] == (1.0, True, False)
    simulator.restore(root)
    assert play(simulator, [1] * 50) == steps


@pytest.mark.parametrize("name", ["CartPole", "Blackjack-v1", "Taxi", "MiniGrid-DoorKey-5x5"])
def test_frames_are_small_follow_the_state_and_change_nothing(name):
    first, second = simulate(name), simulate(name, seed=1)
    first.step(1)
    snapshot = first.snapshot()
    frame = first.frame().rgb()
    assert first.snapshot() == snapshot
    assert max(frame.shape) <= MAX_FRAME_SIDE
    assert not np.array_equal(second.frame().rgb(), frame)
    second.restore(snapshot)
    assert np.array_equal(second.frame().rgb(), frame)


class Echo(gymnasium.Env):
    """Pays the sum of its action."""

    def __init__(self, actions=None, observations=None):
        self.action_space = actions or spaces.Discrete(2)
        self.observation_space = observations or spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in self.action_space
        return self.observation_space.sample(), np.sum(action), False, False, {}


@pytest.mark.parametrize(
    ("space", "rewards"),
    [
        (spaces.Discrete(3, start=-1), [-1, 0, 1]),
        (spaces.MultiDiscrete([2, 3], start=[10, 0]), [10, 11, 12, 11, 12, 13]),
        (spaces.MultiBinary(2), [0, 1, 1, 2]),
        (spaces.Box(1, 2, (1, 2), np.int64), [2, 3, 3, 4]),
    ],
)
def test_whole_number_actions_are_enumerated(register, space, rewards):
    simulator = simulate(register(lambda: Echo(space)))
    assert [simulator.step(action)[0] for action in range(len(simulator.traits.actions.codes))] == rewards


def test_unbounded_actions_get_bounds_and_only_stored_digits(register):
    box = spaces.Box(np.array([-np.inf, 5]), np.array([np.inf, np.inf]), dtype=np.float64)
    simulator = simulate(register(lambda: Echo(box)))
    assert (simulator.traits.actions.low, simulator.traits.actions.high) == ([-1, 5], [1, 7])
    assert simulator.step(np.array([0.1, 5]))[0] == float(np.float32(0.1)) + 5


@pytest.mark.parametrize("space", [spaces.Text(3), spaces.MultiBinary(40)])
def test_other_action_spaces_are_refused(register, space):
    with pytest.raises(InvalidInputError, match="action space"):
        simulate(register(lambda: Echo(space)))


@pytest.mark.parametrize("shape", [(20, 30), (20, 30, 1), (20, 30, 3), (3, 20, 30)])
def test_a_picture_observation_is_the_frame(register, shape):
    simulator = simulate(register(lambda: Echo(observations=spaces.Box(0, 255, shape, np.uint8))))
    assert simulator.traits.has_pictures
    assert simulator.frame().rgb().shape == (20, 30, 3)
    assert simulator.frame().rgb().mean() == pytest.approx(simulator.observation().mean())


def test_an_environment_that_cannot_render_gets_a_placeholder(register):
    class NoDisplay(MountainCarEnv):
        def render(self):
            raise RuntimeError("no display")

    assert simulate(register(NoDisplay)).frame().rgb().shape == (120, 160, 3)


def test_a_wrapper_may_hold_state_so_it_is_replayed(register):
    name = register(lambda: gymnasium.wrappers.FrameStackObservation(MountainCarEnv(), 3))
    first, second = simulate(name), simulate(name)
    assert not first.traits.keeps_snapshots
    first.play([0, 2, 2])
    second.restore(first.snapshot())
    assert play(first, [1]) == play(second, [1])


@pytest.mark.parametrize("name", ["CartPole", "BabyAI-GoToLocal"])
def test_foreign_and_damaged_snapshots_are_refused(name):
    simulator = simulate(name)
    good = simulator.snapshot()
    for bad in (b"", good[:-3], good + b"x", simulate("Taxi").snapshot()):
        with pytest.raises(InvalidInputError, match="damaged"):
            simulator.restore(bad)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gravity": 1}, "unexpected keyword argument 'gravity'"),
        ({"render_mode": "human"}, "Leave render_mode out"),
        ({"max_episode_steps": "long"}, "whole number"),
    ],
)
def test_bad_options_get_one_sentence(options, message):
    with pytest.raises(InvalidInputError, match=message):
        simulate("CartPole", **options)


def test_values_keep_their_types():
    value = {"a": [np.float32(0.1), np.float64(2), (1, True, None)], (1, 2): {2**100, -3}, "b": np.eye(2)}
    assert repr(unpack_values(pack_values(value))[1, 2] - {-3}) == repr({2**100})
    assert repr(unpack_values(pack_values(value))["a"]) == repr(value["a"])
    assert np.array_equal(unpack_values(pack_values(value))["b"], np.eye(2))
    with pytest.raises(InvalidInputError, match="Random cannot be saved"):
        pack_values([Random()])


def test_naming_grid_cells_loads_no_emulator():
    program = """
import sys
from goexplore.representations import REPRESENTATIONS
REPRESENTATIONS["grid"]
sys.exit(bool({"ale_py", "mujoco", "minigrid", "pygame"} & set(sys.modules)))
"""
    subprocess.run([sys.executable, "-c", program], check=True)
