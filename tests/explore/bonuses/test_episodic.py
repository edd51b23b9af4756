import numpy as np
import pytest
import torch

from goexplore_explore.bonuses import Rollout
from goexplore_explore.bonuses.agent57 import learn_values
from goexplore_explore.bonuses.ngu import episodic_reward, modulation
from goexplore_explore.bonuses.statistics import Moments
from tests.explore.bonuses.worlds import NEW, OLD, Rooms, make_bonus, recording, scores


def test_ngus_episodic_reward_is_one_over_the_root_of_the_copies_in_memory():
    distances = (torch.arange(10) >= torch.tensor([[1], [4], [9]])).float()
    assert episodic_reward(distances, 0.1).tolist() == pytest.approx([1, 1 / 2, 1 / 3], rel=0.01)


def test_ngus_lifelong_factor_is_one_more_for_each_deviation_above_the_mean():
    moments = Moments()
    moments.update(torch.tensor([1.0]))
    moments.update(torch.tensor([5.0]))
    assert modulation(torch.tensor([0.0, 3, 5, 99]), moments).tolist() == [1, 1, 2, 5]


@pytest.mark.parametrize("name", ["ngu", "episodic-curiosity"])
def test_a_room_attracts_again_once_an_epoch_has_passed_without_it(name):
    world = Rooms(name, epoch=40, train_ratio=8)
    world.visit(OLD, NEW, rounds=10, steps=20)
    for here, away in [(OLD, NEW), (NEW, OLD)]:
        world.visit(here, here, steps=20)
        assert world.score(away) > 2 * world.score(here)


def test_reachability_is_learned_from_steps_and_not_from_looks():
    rng = np.random.default_rng(0)
    looks = rng.random((60, 32), np.float32)
    keys = np.arange(60) + 100
    bonus = make_bonus("episodic-curiosity", (32,), epoch=1, train_ratio=100)
    for _ in range(3):
        bonus.observe([recording(100, keys, looks), recording(159, keys[::-1], looks[::-1])])
    bonus.observe([recording(110, [110], looks[[10]])])
    near, far = scores(bonus, [111, 145])
    assert near < 0.3
    assert far > 0.9


def test_values_are_discounted_returns_that_bootstrap_only_at_a_cut_off():
    for actions, expected in [(2, [1 + 0.5 * 2 + 0.25 * 8, 2 + 0.5 * 8, 8]), (3, [1 + 1 + 0.75, 2 + 1.5, 7])]:
        values = np.array([np.nan, np.nan, 8])
        rollout = Rollout(np.arange(3), None, np.zeros(actions), None)
        learn_values(values, rollout, np.array([1, 2, 3])[:actions], gamma=0.5)
        assert values == pytest.approx(expected)


def test_agent57_keeps_payoff_and_novelty_apart():
    rng = np.random.default_rng(0)
    bonus = make_bonus("agent57", (8,))
    paying, novel = 2, 3
    for turn in range(10):
        dull = recording(paying, [4] * 30, np.zeros((30, 8), np.float32), finds=np.arange(30) == 0)
        fresh = recording(novel, 100 * turn + 10 + np.arange(30), rng.random((30, 8), np.float32))
        bonus.observe([dull, fresh])
    assert bonus.extrinsic[bonus.cells.slots([paying, novel])] == pytest.approx([1, 0])
    assert scores(bonus, [paying], ".extrinsic") > 1
    assert scores(bonus, [novel]) > 2 * scores(bonus, [paying])
