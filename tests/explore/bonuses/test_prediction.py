import numpy as np
import pytest
import torch

from goexplore_explore.bonuses.iac import best_cut, learning_progress
from goexplore_explore.bonuses.physical import chance_of_being_wrong
from goexplore_explore.bonuses.vime import BayesianLinear
from goexplore_explore.experience import ENDED
from tests.explore.bonuses.worlds import NEW, OLD, TV, Rooms, make_bonus, recording, scores

SPACES = ["pixels", "random", "vae", "inverse"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[("forward-dynamics", {"features": space}) for space in SPACES],
        *[(name, {}) for name in ("deep-predictive", "icm", "vime", "disagreement")],
    ],
)
def test_a_new_room_surprises_until_it_is_learned(name, options):
    world = Rooms(name, train_ratio=16, **options)
    world.visit(OLD, rounds=30)
    world.visit(NEW, steps=15)
    at_first = world.raw(NEW)
    assert world.score(NEW) > 2 * world.score(OLD)
    world.visit(NEW, rounds=30)
    assert world.raw(NEW) < at_first / 3


def watch_tv(name, **options):
    """The world after a long stay by the TV, and the share of the TV's first raw score that is left."""
    world = Rooms(name, train_ratio=2, **options)
    world.visit(OLD, TV, steps=500)
    at_first = world.raw(TV)
    world.visit(OLD, TV, rounds=25, steps=500)
    return world, world.raw(TV) / at_first


def test_prediction_error_is_trapped_by_the_tv():
    world, left = watch_tv("forward-dynamics")
    assert left > 0.4
    world.visit(NEW, steps=500)
    assert world.score(TV) > max(world.score(NEW), world.score(OLD))


def test_disagreement_escapes_the_tv():
    world, left = watch_tv("disagreement")
    assert left < 1 / 3
    world.visit(NEW)
    assert world.score(NEW) > world.score(TV)


def test_information_gain_dries_up_by_the_tv():
    assert watch_tv("vime")[1] < 1 / 3


def test_learning_progress_escapes_the_tv():
    world = Rooms("iac")
    world.visit(OLD, TV, rounds=20, steps=250)
    noise = world.bonus.samples[..., -1].sum() / world.bonus.sizes.sum()
    assert world.score(TV) < 0.2 * noise
    world.visit(NEW)
    assert world.score(NEW) > 3 * max(world.score(TV), world.score(OLD))
    world.visit(NEW, rounds=5, steps=250)
    assert world.score(NEW) < 0.01 * noise


@pytest.mark.parametrize("space", SPACES)
def test_only_two_feature_spaces_learn(space):
    world = Rooms("forward-dynamics", features=space)
    frames = torch.randn(3, 32)
    before = world.bonus.encoder(frames)
    world.visit(OLD)
    assert torch.equal(world.bonus.encoder(frames), before) == (space in ("pixels", "random"))


@pytest.mark.parametrize(("name", "ignores_noise"), [("icm", True), ("forward-dynamics", False)])
def test_inverse_features_keep_what_actions_affect(name, ignores_noise):
    world = Rooms(name, train_ratio=4)
    world.visit(TV, rounds=15, steps=500)
    walk = world.walk(TV, 200)
    features = world.bonus.encoder(world.bonus.whiten(torch.as_tensor(walk.observations[1:]))).detach()
    distances, is_same_place = torch.cdist(features, features), torch.tensor(walk.keys[:, None] == walk.keys)
    assert (distances[is_same_place].mean() < 0.4 * distances[~is_same_place].mean()) == ignores_noise


def test_icm_is_half_eta_times_the_squared_norm():
    bonus = make_bonus("icm", (4,), eta=0.5)
    assert bonus.normalised(np.array([2.0])) == 0.5 / 2 * (2.0 * bonus.encoder.size)


def test_deep_predictive_normalises_by_the_largest_error_and_decays():
    bonus = make_bonus("deep-predictive", (4,), decay=1)
    bonuses = []
    for error in (4.0, 2.0, 8.0):
        bonus.tick(torch.tensor([error]))
        bonuses.append(bonus.normalised(np.array([error]))[0])
    assert bonuses == pytest.approx([1, 1 / 4, 1 / 3])


def test_a_death_is_not_a_surprise():
    bonus = make_bonus("forward-dynamics", (1,))
    bonus.observe([recording(2, [2, 3, ENDED], np.array([[0], [1], [99]], np.float32))])
    assert np.isnan(scores(bonus, [2, 3])).tolist() == [False, True]


def test_vimes_gain_is_the_exact_divergence_after_a_small_step():
    layer = BayesianLinear(1, 1).double().requires_grad_(False)
    inputs, noise = torch.tensor([[2.0]]).double(), torch.tensor([[[0.5], [-1.0]]]).double()
    slope = 0.01
    deviation = layer.log_deviation.exp()
    by_mean = slope * torch.tensor([[2.0], [1.0]])
    before = torch.distributions.Normal(layer.mean, deviation)
    after = torch.distributions.Normal(
        layer.mean + deviation**2 * by_mean, deviation + deviation**2 / 2 * by_mean * noise[0]
    )
    exact = torch.distributions.kl_divergence(after, before).sum()
    assert layer.gains(inputs, noise, torch.full((1, 1, 1), slope)) == pytest.approx(exact.item(), rel=1e-3)
    prior = torch.distributions.Normal(0, 0.5)
    assert layer.divergence(0.5) == pytest.approx(
        torch.distributions.kl_divergence(before, prior).sum().item()
    )


def test_progress_is_the_fall_in_mean_error_less_its_standard_error():
    standard_error = (2 * 15 * 0.5) ** 0.5 / 25
    assert learning_progress(torch.arange(40.0).flip(0), 25, 15) == pytest.approx(15 - standard_error)
    assert learning_progress(torch.arange(40.0), 25, 15) < 0


def test_a_region_is_cut_where_outcomes_differ():
    torch.manual_seed(0)
    inputs = torch.rand(250, 3)
    assert best_cut(inputs, (inputs[:, 1:2] > 0.3).float()) == (1, pytest.approx(0.3, abs=0.02))


def test_the_chance_of_a_wrong_answer_is_a_normal_tail():
    chance = chance_of_being_wrong(np.array([[0.2, 1.0]]), np.array([[0.36, 0.64]]), margin=0.2)
    assert chance == pytest.approx(0.1587, abs=1e-4)


def test_a_close_call_is_worth_more_experiments():
    rng = np.random.default_rng(0)
    bonus = make_bonus("physical-properties", (1,), margin=0.02)

    def poke(times):
        recordings = []
        for key, gap in [(2, 0.1), (3, 0.8)]:
            actions = np.arange(times) % 2
            effects = 1 + gap * actions + 0.3 * rng.uniform(-1, 1, times)
            positions = np.cumsum(effects * (-1) ** (np.arange(times) // 2))
            recordings.append(recording(key, [key] * times, positions[:, None].astype(np.float32), actions))
        bonus.observe(recordings)
        return scores(bonus, [2, 3]).copy()

    early, late = poke(20), poke(1000)
    assert early[0] > 2 * early[1]
    assert (late < early / 10).all()
    assert bonus.beliefs(bonus.cells.slots([2, 3]))[0].argmax(axis=1).tolist() == [1, 1]
