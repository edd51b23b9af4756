import numpy as np
import pytest

from goexplore.heuristics import make_heuristic
from goexplore.heuristics.episodic import SlidingWindowUcb
from goexplore.heuristics.testing import FakeArchive

BANDITS = ["epsilon-greedy", "ucb", "bayes-ucb", "thompson"]


def archive_of(name, wins, chosen, **options):
    return FakeArchive(make_heuristic(name, options), len(wins), {"wins": wins, "chosen": chosen})


def first_choices(archive, draws=2000):
    rng = np.random.default_rng(0)
    ids = [archive.heuristic.choose(archive.cells, 1, rng).ids[0] for _ in range(draws)]
    return np.bincount(ids, minlength=archive.count) / draws


@pytest.mark.parametrize("name", BANDITS)
def test_a_bandit_settles_on_the_arm_that_pays(name):
    archive = archive_of(name, [0, 0], [0, 0])
    rng = np.random.default_rng(0)
    for _ in range(200):
        archive.explore(10, [0.1, 0.9], rng)
    assert 1 <= archive.cells.chosen[0] <= 150


def test_epsilon_greedy_gives_the_best_of_ten_91_percent():
    archive = archive_of("epsilon-greedy", [9] + [1] * 9, [10] * 10)
    assert archive.heuristic.probabilities(archive.cells) == pytest.approx([0.91] + [0.01] * 9)
    assert first_choices(archive)[0] == pytest.approx(0.91, abs=0.02)


def test_equal_means_tie_whatever_their_records():
    archive = archive_of("epsilon-greedy", [0, 0, 0, 1], [0, 0, 0, 2], epsilon=0)
    assert first_choices(archive) == pytest.approx([0.25] * 4, abs=0.04)


def test_ucb_index():
    archive = archive_of("ucb", [1, 44], [2, 98], c=0.5)
    expected = [2 / 4 + 0.5 * np.sqrt(2 * np.log(100) / 4), 45 / 100 + 0.5 * np.sqrt(2 * np.log(100) / 100)]
    assert archive.heuristic.parts(archive.cells)["index"] == pytest.approx(expected)


def test_bayes_ucb_prefers_the_uncertain_arm_to_the_slightly_better_one():
    quantiles = make_heuristic("bayes-ucb", {}).index(np.array([1, 60]), np.array([2, 100]), total=20)
    assert quantiles == pytest.approx([0.865, 0.676], abs=1e-3)


def test_thompson_lets_one_win_beat_one_loss_five_times_in_six():
    assert first_choices(archive_of("thompson", [1, 0], [1, 1]))[0] == pytest.approx(5 / 6, abs=0.025)


def test_thompson_over_groups_matches_one_draw_for_each_cell():
    wins, chosen = np.repeat([[0, 3, 0], [0, 4, 3]], [20, 5, 175], axis=1)
    rng = np.random.default_rng(0)
    draws = rng.beta(1 + wins, 1 + chosen - wins, (500, 200))
    expected = np.bincount(draws.argsort()[:, -10:].ravel(), minlength=200)
    archive = archive_of("thompson", wins, chosen)
    ids = np.concatenate([archive.heuristic.choose(archive.cells, 10, rng).ids for _ in range(500)])
    by_group = [np.add.reduceat(counts, [0, 20, 25]) / 5000 for counts in (np.bincount(ids), expected)]
    assert by_group[0] == pytest.approx(by_group[1], abs=0.03)


@pytest.mark.parametrize("name", ["ucb", "bayes-ucb", "count-ucb"])
def test_rollouts_under_way_send_the_next_worker_elsewhere(name):
    archive = archive_of(name, [0] * 40, [0] * 40, **({"uniform_share": 0} if name == "count-ucb" else {}))
    rng = np.random.default_rng(0)
    first = archive.heuristic.choose(archive.cells, 20, rng).ids
    archive.set(first, {"pending": 1})
    assert len({*first, *archive.heuristic.choose(archive.cells, 20, rng).ids}) == 40


def test_the_meta_controller_follows_a_swap_only_thanks_to_its_window():
    def share_after_swap(window):
        rng = np.random.default_rng(0)
        controller = SlidingWindowUcb(2, window, epsilon=0.5)
        for pull in range(1000):
            controller.pay(pull % 2, rng.random() < (0.9, 0.1)[pull % 2])
        arms = []
        for _ in range(400):
            arms.append(controller.choose(rng))
            controller.pay(arms[-1], rng.random() < (0.1, 0.9)[arms[-1]])
        return np.mean(arms[200:])

    assert share_after_swap(160) > 0.6
    assert share_after_swap(10_000) < 0.4
