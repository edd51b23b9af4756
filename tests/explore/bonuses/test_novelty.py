import itertools

import numpy as np
import pytest
import torch

from goexplore_explore.bonuses import pixelcnn
from goexplore_explore.bonuses.counting import pseudo_count
from goexplore_explore.bonuses.cts import ContextTrees
from goexplore_explore.bonuses.gmm import Mixture
from goexplore_explore.bonuses.hashing import SignHash
from goexplore_explore.experience import ENDED
from tests.explore.bonuses.worlds import NEW, OLD, TV, Rooms, make_bonus, recording, scores


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cts", {"train_ratio": 1}),
        ("gmm", {}),
        ("simhash", {}),
        ("ae-hash", {"train_ratio": 8}),
        ("dora", {}),
        ("rnd", {"train_ratio": 8}),
    ],
)
def test_a_room_is_novel_until_it_has_been_visited_more_than_another(name, options):
    world = Rooms(name, pictures=True, **options)
    world.visit(OLD, rounds=10)
    world.visit(NEW)
    at_first = world.score(NEW)
    assert at_first > 1.5 * world.score(OLD)
    world.visit(NEW, rounds=10)
    assert world.score(NEW) < at_first / 1.5


def test_an_empirical_density_gives_the_true_count():
    before, after = torch.tensor([3 / 10, 4 / 11]).log()
    assert pseudo_count(after - before, after) == pytest.approx(3, rel=1e-4)
    assert pseudo_count(after - before) == pytest.approx(4.71, abs=0.01)


def test_a_lone_pixel_counts_its_sightings_and_its_prior():
    trees = ContextTrees(1, depth=0)
    trees.update(torch.tensor([5] * 3 + [2] * 7).reshape(-1, 1, 1))
    before, after = trees.log_probabilities(torch.tensor([[[5]]]))
    assert pseudo_count(after - before, after) == pytest.approx(3 + 1 / 8, rel=1e-4)


@pytest.mark.parametrize(("depth", "least", "most"), [(0, -1e-3, 1e-3), (2, 30, np.inf)])
def test_only_contexts_tell_a_checkerboard_from_flat_frames(depth, least, most):
    flat = torch.ones(4, 4, dtype=torch.int64)
    checkerboard = 1 + (torch.arange(4)[:, None] + torch.arange(4)) % 2
    trees = ContextTrees(16, depth)
    trees.update(torch.stack([flat, 2 * flat] * 50))
    likelihoods, _ = trees.log_probabilities(torch.stack([flat, checkerboard]))
    assert least < likelihoods[0] - likelihoods[1] < most


def test_context_trees_are_a_distribution_and_their_trial_update_is_the_real_one():
    torch.manual_seed(0)
    trees = ContextTrees(4, depth=3)
    trees.update(torch.randint(2, (20, 2, 2)))
    pictures = torch.tensor(list(itertools.product(range(8), repeat=4))).reshape(-1, 2, 2)
    before, after = trees.log_probabilities(pictures)
    assert before.exp().sum() == pytest.approx(1, abs=1e-4)
    trees.update(pictures[9:10])
    assert trees.log_probabilities(pictures[9:10])[0] == pytest.approx(after[9].item(), abs=1e-5)


def test_pixelcnn_is_a_distribution_so_its_mask_does_not_leak():
    torch.manual_seed(0)
    network = pixelcnn.Network((2, 2), levels=2).requires_grad_(False)
    for weight in network.parameters():
        weight.normal_()
    pictures = torch.tensor(list(itertools.product(range(2), repeat=4))).reshape(-1, 2, 2)
    assert sum(network(picture).exp() for picture in pictures) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("frequent", [0, 1])
def test_pixelcnn_gives_a_rare_picture_the_larger_bonus(frequent):
    rng = np.random.default_rng(0)
    pictures = rng.integers(256, size=(2, 4, 4), dtype=np.uint8)
    bonus = make_bonus("pixelcnn", (4, 4), train_ratio=1, learning_rate=0.003)
    shown = np.where(np.arange(60) == 20, 1 - frequent, frequent)
    for _ in range(4):
        bonus.observe([recording(2 + frequent, 2 + shown, pictures[shown])])
    assert scores(bonus, [3 - frequent]) > 2 * scores(bonus, [2 + frequent])


def test_pixelcnns_count_decays_the_gain_by_the_root_of_its_updates():
    bonus = make_bonus("pixelcnn", (2, 2))
    bonus.updates += 400
    count = 1 / np.expm1(0.1 * 3 / 20)
    assert bonus.normalised(np.array([3.0])) == pytest.approx((count + 0.01) ** -0.5)


def test_a_mixture_counts_points_where_a_density_would_not():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    centres = torch.tensor([[0.0, 0], [10, 10]])
    points = centres.repeat_interleave(torch.tensor([900, 100]), dim=0) + torch.randn(1000, 2)
    mixture = Mixture(2, 2)
    for _ in range(5):
        mixture.update(points, rng)
    counts = pseudo_count(mixture.gains(centres))
    assert counts[0] > 5 * counts[1]
    for _ in range(5):
        mixture.update(points, rng)
    assert (pseudo_count(mixture.gains(centres)) / counts).tolist() == pytest.approx([2, 2], rel=0.15)


def test_simhash_bits_differ_in_proportion_to_the_angle():
    torch.manual_seed(0)
    bits = SignHash(2, 4096)(torch.tensor([[1, 0], [0.5, 0.75**0.5]]))
    assert (bits[0] != bits[1]).float().mean() == pytest.approx(1 / 3, abs=0.025)


@pytest.mark.parametrize(("name", "options"), [("simhash", {}), ("ae-hash", {"train_ratio": 50})])
def test_cells_that_look_alike_share_their_count(name, options):
    rng = np.random.default_rng(0)
    kinds = np.repeat(range(4), [160, 80, 40, 20])
    observations = (rng.random((4, 16))[kinds] + 0.001 * rng.normal(size=(300, 16))).astype(np.float32)
    keys = np.arange(300) + 2
    bonus = make_bonus(name, (16,), **options)
    for _ in range(3):
        bonus.observe([recording(2, keys, observations)])
    medians = [np.median(scores(bonus, keys[kinds == kind])) for kind in range(4)]
    assert medians == pytest.approx((3 * np.array([161, 80, 40, 20])) ** -0.5, rel=0.05)


@pytest.mark.parametrize(("weight", "is_binary"), [(10, True), (0, False)])
def test_the_penalty_makes_the_autoencoders_code_binary(weight, is_binary):
    world = Rooms("ae-hash", train_ratio=100, learning_rate=0.003, binary_weight=weight)
    world.visit(OLD, rounds=4)
    code = world.bonus.encoder(world.bonus.cell_frames(np.arange(6))).sigmoid()
    assert ((code - 0.5).abs().gt(0.4).float().mean() > 0.95) == is_binary


@pytest.mark.parametrize(("gamma", "door_count"), [(0.9, 0.87), (0, 20)])
def test_dora_hardly_counts_a_door_to_fresh_states(gamma, door_count):
    bonus = make_bonus("dora", (1,), gamma=gamma)
    dead_end, door = 2, 3
    for fresh, (_, action) in enumerate(itertools.product(range(20), range(2)), 10):
        bonus.observe(
            [recording(dead_end, [ENDED], actions=[action]), recording(door, [fresh], actions=[action])]
        )
    assert bonus.raw[bonus.cells.slots([dead_end, door])] == pytest.approx([20, door_count], abs=0.005)


@pytest.mark.parametrize(("channels", "is_trapped"), [(8, False), (0, True)])
def test_rnd_tires_of_a_few_channels_but_not_of_endless_noise(channels, is_trapped):
    world = Rooms("rnd", channels=channels, train_ratio=16)
    world.visit(OLD, TV, rounds=15)
    world.bonus.options = world.bonus.options.model_copy(update={"train_ratio": 0.01})  # only a glimpse
    world.visit(NEW)
    assert (world.score(TV) > world.score(NEW) / 10) == is_trapped
