"""Workers chart each other's rollouts."""

import msgspec
import pytest

from goexplore.environment import DiscreteActions
from goexplore.protocol import LeaseRequest, Report
from goexplore_explore.explorer import Explorer
from goexplore_explore.trails import Trail, TrailPacker
from goexplore_service.archive.trails import MAX_BYTES, TrailExchange
from tests.support.services import new_run

PACKER = TrailPacker(DiscreteActions(names=["NOOP", "GO"], codes=[0, 1]))


def trail(actions, states=None, size=128):
    return Trail(5, [bytes(size)] * (states or len(actions) + 1), actions, {1}, 1)


def test_a_worker_charts_what_another_found_once(sqlite_client):
    client = sqlite_client
    run = new_run(client, cells="domain")
    explorers = {name: Explorer(run, client.root(run.id), name) for name in "ab"}

    def lease(name, revision=0):
        return client.lease(run.id, LeaseRequest(name, "1", run.traits.fingerprint, revision=revision))

    alone, _, joined = lease("a"), lease("b"), lease("a")
    assert (alone.wants_trails, joined.wants_trails) == (False, True)
    reports = (explorers["a"].work(msgspec.structs.replace(joined, seed=seed)) for seed in range(50))
    client.report(run.id, next(report for report in reports if report.trails))
    assert lease("a").trails == []

    news = lease("b")
    explorers["b"].learn(news)
    ours, theirs = (explorer._atlas.charts[1, 1] for explorer in explorers.values())
    assert len(theirs.moves_into) > 1
    assert theirs.moves_into.keys() <= ours.moves_into.keys()
    assert lease("b", news.revision).trails == []


@pytest.mark.parametrize("bad", [trail([2]), trail([-1]), trail([1, 1], states=2), trail([1], size=3)])
def test_a_malformed_trail_is_left_out(bad):
    good = trail([0, 1])
    assert list(PACKER.unpack(PACKER.pack([good]))) == [good]
    assert list(PACKER.unpack(PACKER.pack([bad]))) == list(PACKER.unpack(b"junk")) == []


def test_a_lease_gets_the_newest_trails_that_fit():
    exchange = TrailExchange()
    for revision in range(1, 6):
        exchange.add(Report("lease", "a", 0, 0, trails=bytes([revision]) * (MAX_BYTES // 2)), revision)
    assert [trails[0] for trails in exchange.news_for(LeaseRequest("b", "1", "any"))] == [5, 4]
