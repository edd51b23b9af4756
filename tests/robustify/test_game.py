from itertools import pairwise
from random import Random

import numpy as np
import pytest
import torch

from goexplore.environment import Environment
from goexplore.errors import InvalidInputError
from goexplore.simulators import make_simulator
from goexplore.training_settings import NetworkSettings, PlaySettings
from goexplore_robustify.evaluation import EvaluationTask, play_episodes
from goexplore_robustify.game import Game
from goexplore_robustify.networks import ActorCritic
from goexplore_robustify.policy import Policy
from tests.robustify.learning import MONTEZUMA, ONE_CORE


def gym(name):
    return Environment(family="gymnasium", name=name)


@pytest.fixture(scope="module")
def game():
    return Game(MONTEZUMA, PlaySettings(), Random(0))


def test_each_frame_sticks_with_a_chance_of_a_quarter(game):
    delays = []
    for _ in range(15):
        game.reset(0)
        for action in [1, 2, 5, 10] * 25:
            game.step(action)
            delays.append(4 - game.executed[-4:].count(action))
    shares = np.bincount(delays)[:3] / len(delays)
    assert shares == pytest.approx([0.75, 0.75 * 0.25, 0.75 * 0.25**2], abs=0.025)


def test_atari_episodes_open_with_0_to_30_noops(game):
    assert {game.reset(0).frames for _ in range(400)} == set(range(31))


def test_executed_actions_replay_a_sticky_episode(game):
    game.reset(0)
    for action in Random(1).choices(range(18), k=100):
        game.step(action)
    replay = make_simulator(MONTEZUMA.model_copy(update={"frame_skip": 1}))
    replay.play(game.executed)
    assert replay.snapshot() == game.simulator.snapshot()


@pytest.mark.parametrize("options", [{}, {"max_pool": True, "colour": True}], ids=["default", "paper"])
def test_a_stock_environment_shows_the_policy_what_training_did(options):
    play = PlaySettings(sticky_probability=0, max_noops=0, **options)
    game = Game(MONTEZUMA, play, Random(0))
    env = Policy(ActorCritic(game.spaces, NetworkSettings()), MONTEZUMA, play).make_env()
    env.reset(seed=0)
    game.reset(0)
    pictures = []
    for action in [3] * 10 + [11] * 10:
        pictures.append(game.step(action).picture)
        stock, _ = game.spaces.encode(env.step(action)[0])
        assert np.abs(stock.astype(int) - pictures[-1]).max() <= 1
    assert all((before != after).any() for before, after in pairwise(pictures[-5:]))


@pytest.mark.parametrize(
    "environment",
    [MONTEZUMA, *map(gym, ["Pendulum-v1", "Blackjack-v1", "MiniGrid-Empty-5x5-v0"])],
    ids=lambda environment: environment.name,
)
def test_a_saved_policy_acts_in_the_stock_environment(environment, tmp_path):
    spaces = Game(environment, PlaySettings(), Random(0)).spaces
    network = ActorCritic(spaces, NetworkSettings(size="small", recurrent=True))
    (tmp_path / "policy.safetensors").write_bytes(Policy(network, environment, PlaySettings()).to_bytes())

    policy = Policy.load(tmp_path / "policy.safetensors")
    env = policy.make_env()
    action = policy.act(env.reset(seed=0)[0])
    assert env.action_space.contains(action)
    assert all(map(torch.equal, policy.network.parameters(), network.parameters()))


def test_a_file_that_is_no_policy_is_refused():
    with pytest.raises(InvalidInputError, match="not a goexplore policy"):
        Policy.from_bytes(b"not safetensors")


def test_an_evaluation_counts_every_episode_started_and_each_one_replays():
    environment = gym("CartPole-v1")
    network = ActorCritic(Game(environment, PlaySettings(), Random(0)).spaces, NetworkSettings())

    def evaluate(seed):
        task = EvaluationTask(
            environment, PlaySettings(), episodes=45, max_frames=25, temperature=1, seed=seed
        )
        return [episode for played in play_episodes(network, task, ONE_CORE) for episode in played]

    episodes = evaluate(seed=0)
    assert sorted(episode.index for episode in episodes) == list(range(45))
    assert {episode.frames for episode in episodes if episode.cut_short} == {25}
    simulator = make_simulator(environment)
    for episode in episodes:
        simulator.reset(episode.seed)
        assert simulator.play(episode.actions) == episode.score == episode.frames
    assert evaluate(seed=0) == episodes
    assert len({episode.seed for episode in episodes + evaluate(seed=1)}) == 90
