"""Where the default heuristic sends its effort."""

import numpy as np
import pytest

from goexplore.heuristics import make_heuristic
from goexplore.heuristics.adaptive import DEAD_END_FRAMES, DRAWN_AFRESH, POOL_SIZE
from goexplore.heuristics.aims import Aims
from goexplore.heuristics.testing import FakeArchive, check_heuristic
from goexplore.merge import END_KEY
from goexplore.protocol import Outcome


def archive_of(count, columns, *aims):
    return FakeArchive(make_heuristic("adaptive", {"aims": aims} if aims else {}), count, columns)


def weights(archive):
    return archive.heuristic.weights(archive.cells)


def share_of(aim, archive):
    return archive.heuristic.parts(archive.cells)[aim].sum()


def test_it_keeps_the_contract_with_every_feature_it_reads():
    check_heuristic("adaptive", features=("area", "spot", "context", "progress", "lives"))


def test_a_small_area_gets_as_much_as_a_large_one():
    archive = archive_of(102, {"feature.area": [1] * 100 + [2] * 2}, "frontier")
    assert weights(archive)[100:].sum() == pytest.approx(0.5)


def test_it_backs_away_from_a_best_score_that_leads_nowhere():
    archive = archive_of(20, {"score": [100] * 10 + [200] * 10}, "score")
    assert weights(archive)[10:].sum() > 0.95
    archive.set(np.arange(10, 20), {"chosen": 30, "deaths": 30})
    assert weights(archive)[10:].sum() < 0.1


def test_a_high_score_counts_for_nothing_at_a_dead_end_until_there_is_a_new_record():
    archive = archive_of(20, {"score": [100] * 10 + [200] * 10}, "score")
    archive.set(np.array([0]), {"found_at": DEAD_END_FRAMES})
    assert weights(archive)[10:].sum() > 0.95
    archive.set(np.array([1]), {"found_at": DEAD_END_FRAMES + 1})
    assert weights(archive)[10:].sum() == pytest.approx(0.5)
    archive.set(np.array([19]), {"score": 300})
    assert weights(archive)[19] > 0.95


def test_a_restart_does_not_forget_a_dead_end():
    archive = archive_of(2, {"score": [200, 100], "found_at": [5, DEAD_END_FRAMES + 6]}, "score")
    assert weights(archive) == pytest.approx([0.5, 0.5])


def test_a_new_inventory_is_explored_although_it_scores_less():
    archive = archive_of(20, {"score": [100] * 10 + [400] * 10, "feature.context": [1] * 10 + [2] * 10})
    chosen = np.concatenate([archive.explore(20, 0, np.random.default_rng(seed)) for seed in range(20)])
    assert 0.15 < (chosen < 10).mean() < 0.5


def test_a_representations_progress_overrules_the_score():
    archive = archive_of(2, {"score": [100, 90_000], "feature.progress": [2, 1]})
    assert weights(archive)[0] > 0.75


def test_a_spent_life_outweighs_a_higher_score():
    assert weights(archive_of(3, {"score": [0, 100, 100], "feature.lives": [3, 3, 2]}))[2] < 0.02


def test_negative_scores_do_not_tie_it_to_the_start():
    assert weights(archive_of(50, {"score": -np.arange(50)}, "score")) == pytest.approx(np.full(50, 0.02))


def test_records_make_it_greedy_and_their_absence_broad():
    archive = archive_of(1, {})
    calm = share_of("frontier", archive)
    for score in range(1, 10):
        archive.add(1, {"score": score})
        archive.heuristic.observe(archive.cells, np.zeros(1, int), [Outcome(2, 500)])
    assert share_of("frontier", archive) < calm / 4
    archive.heuristic.observe(archive.cells, np.zeros(1, int), [Outcome(2, 100_000)])
    assert share_of("frontier", archive) == pytest.approx(calm, rel=0.01)


@pytest.mark.parametrize(("lives_at_end", "races"), [(3, True), (0, False)])
def test_it_races_only_when_the_best_route_ran_out_of_time(lives_at_end, races):
    archive = archive_of(3, {"score": [0, 1, 2], "feature.lives": 3})
    archive.add(1, {"key": END_KEY, "score": 2, "selectable": False, "feature.lives": lives_at_end})
    assert (share_of("pace", archive) > 0.5) == races


def test_a_large_archive_is_weighed_through_a_small_pool_that_holds_the_best(monkeypatch):
    scores = np.zeros(50_000)
    scores[31_415] = 1
    archive = archive_of(len(scores), {"score": scores})
    sizes, weigh = [], Aims.__init__
    monkeypatch.setattr(Aims, "__init__", lambda *given: sizes.append(len(given[1])) or weigh(*given))
    ids, _ = archive.heuristic.choose(archive.cells, 100, np.random.default_rng(0))
    assert (ids == 31_415).mean() > 0.4
    assert weights(archive)[31_415] == pytest.approx((ids == 31_415).mean(), abs=0.15)
    assert max(sizes) <= POOL_SIZE + DRAWN_AFRESH + 1
