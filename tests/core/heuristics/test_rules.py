import numpy as np
import pytest

from goexplore.environment import ContinuousActions, Traits
from goexplore.errors import InvalidInputError
from goexplore.heuristics import HEURISTICS, make_heuristic
from goexplore.heuristics.testing import FakeArchive
from goexplore.protocol import Outcome


def archive_of(name, columns, **options):
    heuristic = make_heuristic(name, {"uniform_share": 0} | options)
    return FakeArchive(heuristic, len(next(iter(columns.values()))), columns)


def assert_drawn(archive, proportions):
    expected = np.array(proportions) / np.sum(proportions)
    ids = archive.heuristic.choose(archive.cells, 20_000, np.random.default_rng(0)).ids
    assert archive.heuristic.probabilities(archive.cells) == pytest.approx(expected, abs=0.002)
    assert np.bincount(ids, minlength=archive.count) / len(ids) == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize(
    ("name", "options", "proportions"),
    [
        ("mbie-eb", {}, [4, 2, 1]),
        ("mbie-eb", {"temperature": 0.5}, [16, 4, 1]),
        ("beb", {}, [1 / 2, 1 / 5, 1 / 17]),
        ("beb", {"rule": "rank"}, [1, 1 / 2, 1 / 3]),
        ("beb", {"count": "chosen"}, [1 / 4, 1, 1]),
        ("mbie-eb", {"uniform_share": 0.3}, [0.5, 0.3, 0.2]),
        ("count-ucb", {"rule": "proportional"}, [4, 2, 1]),
    ],
)
def test_counts_are_drawn_by_their_formula(name, options, proportions):
    assert_drawn(archive_of(name, {"seen": [1, 4, 16], "chosen": [3, 0, 0]}, **options), proportions)


def test_uniform_ignores_counters():
    columns = {"seen": [1, 100, 5], "selectable": [True, True, False]}
    assert_drawn(FakeArchive(make_heuristic("uniform", {}), 3, columns), [1, 1, 0])


def test_a_neglected_cell_overtakes_one_that_pays_under_count_ucb():
    archive = archive_of("count-ucb", {"seen": [10, 20], "chosen": [10, 20], "wins": [0, 15]})
    assert archive.heuristic.bonus(archive.cells)[0] == pytest.approx(np.sqrt(2 * np.log(30) / 10), rel=1e-3)
    assert archive.heuristic.choose(archive.cells, 1, np.random.default_rng(0)).ids == [1]
    archive.set(1, {"seen": 2000, "chosen": 2000, "wins": 1500})
    assert archive.heuristic.choose(archive.cells, 1, np.random.default_rng(0)).ids == [0]


def test_tied_bonuses_share_their_ranks():
    assert_drawn(archive_of("rnd", {"bonus.rnd": [5, 0, 9, 5]}), [5 / 12, 1 / 4, 1, 5 / 12])


def test_an_unscored_cell_gets_a_high_quantile():
    archive = archive_of("rnd", {"bonus.rnd": [np.nan, *range(1, 12)]}, rule="proportional")
    assert_drawn(archive, [10, *range(1, 12)])


def test_without_a_scorer_a_cell_fades_as_it_is_chosen_until_it_is_scored_again():
    archive = archive_of("rnd", {"bonus.rnd": [8, 2]}, rule="proportional")
    archive.set(0, {"chosen": 60, "pending": 3})
    assert_drawn(archive, [1, 2])
    archive.set(0, {"bonus.rnd": 6, "pending": 0})
    assert_drawn(archive, [6, 2])
    archive.set(0, {"chosen": 0})
    assert_drawn(archive, [6, 2])


FORK = {"bonus.agent57.extrinsic": [1.2, 0.8], "bonus.agent57": [0.1, 1.9]}


def test_agent57s_first_arm_goes_for_payoff_and_its_last_for_novelty():
    archive = archive_of("agent57", FORK, rule="proportional")
    for arm, values in [(0, [1.2, 0.8]), (31, [1.2 + 0.3 * 0.1, 0.8 + 0.3 * 1.9])]:
        archive.heuristic.arm = arm
        assert archive.heuristic.bonus(archive.cells) == pytest.approx(values)


@pytest.mark.parametrize("name", ["agent57", "uniform+agent57"])
def test_agent57_learns_which_arm_pays(name):
    options = {"arms": 3, "epsilon": 0}
    archive = FakeArchive(make_heuristic(name, {"agent57": options} if "+" in name else options), 2, FORK)
    rng = np.random.default_rng(0)
    paying = 5 if "+" in name else 2
    paid = []
    for _ in range(100):
        ids, arms = archive.heuristic.choose(archive.cells, 10, rng)
        archive.heuristic.observe(
            archive.cells, ids, [Outcome(2, 1, new=arm == paying, arm=arm) for arm in arms]
        )
        paid.append(paying in arms)
    assert np.mean(paid[20:]) > 0.9


def test_a_mix_draws_from_each_member_by_its_share():
    mix = make_heuristic("mbie-eb:3+uniform", {"mbie-eb": {"uniform_share": 0}})
    assert_drawn(FakeArchive(mix, 3, {"seen": [1, 4, 16]}), 3 * np.array([4, 2, 1]) / 7 + 1 / 3)
    assert not mix.wants_experience
    assert [bonus.name for bonus in make_heuristic("rnd+ucb+icm", {}).bonuses] == ["rnd", "icm"]


@pytest.mark.parametrize("text", ["Go_Explore : 75% + RND:25 %", "go-explore:75.0+rnd:2.5e1"])
def test_a_mix_has_one_spelling(text):
    assert HEURISTICS.canonical(text) == "go-explore:75+rnd:25"
    assert not any("+" in name for name in HEURISTICS.names())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rnd+", "lacks a name"),
        ("rnd+RND", "twice"),
        ("rnd:0+ucb", "not '0'"),
        ("rnd:nan+ucb", "not 'nan'"),
        ("os:system", "Unknown heuristic"),
        ("rnd+thomson", "did you mean 'thompson'"),
    ],
)
def test_a_bad_mix_is_refused(text, message):
    with pytest.raises(InvalidInputError, match=message):
        make_heuristic(text, {})


@pytest.mark.parametrize(
    ("name", "need"), [("cts", "picture"), ("ucb+pixelcnn", "picture"), ("dora", "discrete")]
)
def test_an_unsuitable_environment_is_refused(name, need):
    traits = Traits(
        actions=ContinuousActions(shape=(1,), low=[0], high=[1]), fingerprint="", has_pictures=False
    )
    make_heuristic("rnd", {}).check(traits)
    with pytest.raises(InvalidInputError, match=f"needs {need}"):
        make_heuristic(name, {}).check(traits)
