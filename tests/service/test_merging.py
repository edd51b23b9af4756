"""The merge rule and what a report changes, on both databases."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from goexplore import Client
from goexplore.errors import InvalidInputError, TooLargeError
from goexplore.merge import END_KEY, ROOT_KEY
from goexplore.protocol import Find, NewKey, Outcome, Segment
from tests.support.reports import archive_of, cell_with_key, features_of, known_cells, report_of, take_lease
from tests.support.services import new_run, serve


@pytest.fixture
def run(client):
    return new_run(client, preset="paper", cells="fixed")


def test_a_higher_score_wins_and_then_a_shorter_route(client, run):
    for score, actions, kept in [
        (5, [1, 1, 1], (5, [1, 1, 1])),
        (4, [2], (5, [1, 1, 1])),
        (5, [3, 3, 3, 3], (5, [1, 1, 1])),
        (5, [4, 4], (5, [4, 4])),
        (6, [5, 5, 5, 5, 5], (6, [5, 5, 5, 5, 5])),
    ]:
        client.report(run.id, report_of(run, [(10, score, actions)]))
        assert archive_of(client, run)[10] == kept


def test_the_order_of_reports_and_their_repeats_do_not_matter(client, run):
    chooser = random.Random(1)

    def find():
        return (
            chooser.randrange(2, 8),
            chooser.randrange(2),
            chooser.choices(range(18), k=chooser.randint(1, 2)),
        )

    reports = [report_of(run, [find() for _ in range(4)]) for _ in range(15)]
    for report in reports:
        client.report(run.id, report)
    other = new_run(client, preset="paper", cells="fixed")
    with ThreadPoolExecutor(4) as pool:
        receipts = list(
            pool.map(lambda report: client.report(other.id, report), chooser.sample(reports * 2, 30))
        )

    assert archive_of(client, other) == archive_of(client, run)
    assert sum(receipt.is_repeat for receipt in receipts) == 15
    assert client.run(other.id).frames == 15 * 40


def test_improving_a_cell_leaves_its_descendants_alone(client, run):
    client.report(run.id, report_of(run, [(10, 0, [1, 2, 3])]))
    client.explore_from(run.id, 1)
    parent = take_lease(client, run).starts[0]
    segments = [Segment(parent.segment, 2, bytes([7, 8])), Segment(-1, 3, bytes([9]))]
    client.report(run.id, report_of(run, segments=segments, finds=[Find(11, 0, 4, 1, features_of(run))]))
    client.report(run.id, report_of(run, [(10, 0, [4])]))
    assert archive_of(client, run) == {ROOT_KEY: (0, []), 10: (0, [4]), 11: (0, [1, 2, 7, 9])}


def test_counters_add_up_and_start_again_when_a_cell_improves(client, run):
    client.report(run.id, report_of(run, [(10, 0, [1, 1])]))
    outcomes = [Outcome(10, 30, new=1), Outcome(10, 12, died=True)]
    client.report(run.id, report_of(run, visits=[(10, 3), (999, 1)], outcomes=outcomes))
    cell = cell_with_key(client, run, 10)
    assert (cell.seen, cell.chosen, cell.wins, cell.deaths, cell.steps, cell.visits) == (3, 2, 1, 1, 42, 3)

    client.report(run.id, report_of(run, [(10, 0, [1])], visits=[(10, 1)]))
    cell = cell_with_key(client, run, 10)
    assert (cell.seen, cell.chosen, cell.steps, cell.visits) == (0, 0, 0, 4)


def test_where_rewards_are_negative_the_finished_episode_is_best(client, run):
    client.report(run.id, report_of(run, [(10, -1, [1]), (END_KEY, -9, [1, 2, 3])]))
    run = client.run(run.id)
    assert (run.best_score, run.best_episode_score) == (-1, -9)
    assert client.trajectory(run.id).score == -9
    assert END_KEY not in {start.key for _ in range(10) for start in take_lease(client, run).starts}


def test_a_lease_carries_only_what_changed(client, run):
    client.report(run.id, report_of(run, [(10, 0, [1, 1]), (11, 0, [2])]))
    first = take_lease(client, run)
    assert known_cells(first) == {ROOT_KEY: (0, 0), 10: (0, 2), 11: (0, 1)}
    client.report(run.id, report_of(run, [(10, 3, [1, 1, 1]), (11, 0, [2, 2])]))
    assert known_cells(take_lease(client, run, revision=first.revision)) == {10: (3, 3)}


def test_refitting_keeps_every_cell_and_its_id(client, run):
    client.report(run.id, report_of(run, [(10, 1, [1]), (11, 2, [2]), (12, 0, [3])]))
    client.report(run.id, report_of(run, refit={"width": 5}))
    client.report(run.id, report_of(run, [(10, 7, [4])]))  # from a worker that still holds the old keys

    lease = take_lease(client, run)
    assert (lease.key_version, lease.cell_options["width"], lease.starts) == (1, 5, [])
    assert [cell.cell for cell in lease.stale] == [1, 2, 3, 4]
    new_keys = [NewKey(cell, key, features_of(run)) for cell, key in [(1, 20), (2, 20), (3, 21), (4, 21)]]
    client.report(run.id, report_of(run, lease=lease.id, key_version=1, new_keys=new_keys))
    assert archive_of(client, run) == {ROOT_KEY: (0, []), 20: (2, [2]), 21: (7, [4])}
    assert (client.run(run.id).cells, client.cell(run.id, 1).state) == (3, "shadowed")

    client.report(run.id, report_of(run, key_version=1, refit={"width": 20}))
    new_keys = [NewKey(cell.cell, 30 + cell.cell, features_of(run)) for cell in take_lease(client, run).stale]
    client.report(run.id, report_of(run, key_version=2, new_keys=new_keys))
    assert [archive_of(client, run)[30 + cell] for cell in (1, 2, 3, 4)] == [
        (1, [1]),
        (2, [2]),
        (0, [3]),
        (7, [4]),
    ]


def test_a_cell_shadowed_twice_keeps_only_its_trajectory(client):
    run = new_run(client, cells="downscaled")
    client.report(run.id, report_of(run, [(10, 1, [1]), (11, 2, [2])]))
    for version, width in enumerate([12, 20]):
        client.report(run.id, report_of(run, key_version=version, refit={"width": width}))
        lease = take_lease(client, run)
        assert [cell.cell for cell in lease.stale] == [1, 2]
        new_keys = [NewKey(cell, 20, features_of(run)) for cell in (2, 1)]
        client.report(run.id, report_of(run, lease=lease.id, key_version=version + 1, new_keys=new_keys))

    client.report(run.id, report_of(run, key_version=2, refit={"width": 30}))
    assert [cell.cell for cell in take_lease(client, run).stale] == [2]
    assert client.cell(run.id, 1).state == "shadowed"
    assert len(client.trajectory(run.id, 1).actions) == 1
    assert client.request("GET", f"/runs/{run.id}/cells/1/frame.png").content.startswith(b"\x89PNG")


@pytest.mark.parametrize(("frames", "is_due"), [(2000, True), (12_000, False)])
def test_a_flood_of_cells_brings_the_next_fit_forward(client, frames, is_due):
    options = {"layout": {"position": [[42, 8]]}}
    run = new_run(client, cells="downscaled", cell_options=options)
    client.report(run.id, report_of(run, frames=30_000, refit=options))
    client.report(run.id, report_of(run, [(10, 1, [1])], frames=1000))
    client.report(run.id, report_of(run, [(key, 1, [1]) for key in range(11, 300)], frames=1000))
    client.report(run.id, report_of(run, frames=frames))
    assert (take_lease(client, run).refit is not None) == is_due


def test_a_bad_report_changes_nothing(client, run):
    good = report_of(run, [(10, 1, [1]), (11, 1, [2])])

    def with_segment(segment):
        return replace(good, segments=[good.segments[0], segment])

    def with_find(**fields):
        return replace(good, finds=[good.finds[0], replace(good.finds[1], **fields)])

    before = client.run(run.id)
    for cause, bad in {
        "unknown parent 77": with_segment(Segment(77, 0, b"\1")),
        "unknown parent -2": with_segment(Segment(-2, 0, b"\1")),
        "starts outside its parent": replace(good, segments=[*good.segments, Segment(-1, 2, b"\1")]),
        "either a parent or a seed": with_segment(Segment(None, 0, b"\1")),
        "18 actions": with_segment(Segment(0, 0, b"\x12")),
        "length lies outside": with_find(length=2),
        "does not hold": with_find(segment=2),
        "score": with_find(score=float("nan")),
        "features": with_find(features=[1]),
        "root": with_find(key=ROOT_KEY),
        "snapshot": with_find(snapshot=b"junk"),
        "visits": replace(good, visits=b"x"),
        "key version": replace(good, key_version=1),
        "does not exist": replace(good, broken=[50]),
        "width": replace(good, refit={"width": 0}),
    }.items():
        with pytest.raises(InvalidInputError, match=cause):
            client.report(run.id, bad)
    with pytest.raises(InvalidInputError, match="malformed"):
        client.request("POST", f"/runs/{run.id}/reports", content=b"\xc1 not MessagePack")
    with pytest.raises(TooLargeError, match="at most 32 MiB"):
        client.report(run.id, replace(good, experience=bytes(33 * 2**20)))

    assert client.run(run.id) == before
    assert client.report(run.id, good).added == 2


def test_a_restarted_service_has_every_cell_and_counter(database):
    chooser = random.Random(2)
    with serve(database) as server, Client(server.url) as client:
        run = new_run(client, preset="paper", cells="fixed")
        for _ in range(60):
            cells = [(chooser.randrange(2, 40), chooser.randrange(3), [chooser.randrange(18)])]
            visits = [(key, chooser.randint(1, 5)) for key in chooser.sample(range(2, 40), 3)]
            last = report_of(run, cells, visits, outcomes=[Outcome(visits[0][0], 9)])
            client.report(run.id, last)
        before = client.run(run.id), list(client.all_cells(run.id)), archive_of(client, run)
        with server.context.runs.archive(run.id).store() as store:
            assert len(list(store.counter_log())) < 40

    with serve(database) as server, Client(server.url) as client:
        assert client.report(run.id, last).is_repeat
        assert (client.run(run.id), list(client.all_cells(run.id)), archive_of(client, run)) == before
