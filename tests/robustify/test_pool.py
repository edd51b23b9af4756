import numpy as np
import pytest
import torch

from goexplore.training_settings import NetworkSettings
from goexplore_robustify.acting import Actor, Experience
from goexplore_robustify.networks import ActorCritic
from goexplore_robustify.pool import Pool, PoolError
from tests.robustify.tasks import PICTURE, Counter


def step_all(pool):
    for group in range(len(pool.groups)):
        pool.start(group)
        pool.wait(group)


@pytest.mark.parametrize("processes", [0, 2])
def test_pictures_stack_within_an_episode_and_actions_reach_their_environment(processes):
    network = ActorCritic(PICTURE, NetworkSettings())
    played = Experience.zeros(network, 5, 6)
    with Pool(Counter(PICTURE), PICTURE, 6, processes) as pool:
        pool.tell("hello")
        actor = Actor(pool, network, np.random.default_rng(0))
        for row in range(5):
            actor.step(played[row])
        records = pool.take_records()
        assert pool.frames == 30

    newest_first = played.history.view(torch.uint8)[:, :, 50, 40]
    episode = [[10, 9, 8, 0], [11, 10, 9, 8], [12, 11, 10, 9]]
    for environment in range(6):
        assert newest_first[:, environment].tolist() == episode + episode[:2]
        assert played.first[:, environment].tolist() == [True, False, False, True, False]
        assert played.trainable[:, environment].tolist() == [True, True, False, True, True]
        received = [action for index, action, _ in records if index == environment]
        assert received[:3] == played.action[[0, 1, 3], environment].tolist()
    assert {message for _, _, message in records} == {"hello"}


@pytest.mark.parametrize(("order", "message"), [("raise", "broken on purpose"), ("exit", "process died")])
def test_a_failing_environment_is_reported_instead_of_hanging(order, message):
    with Pool(Counter(PICTURE), PICTURE, 2, 1) as pool:
        step_all(pool)
        pool.tell(order)
        with pytest.raises(PoolError, match=message):
            step_all(pool)
