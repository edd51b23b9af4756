"""Snapshots made anew from actions."""

import pytest
from sqlalchemy import select

from goexplore.compression import Compressor
from goexplore.errors import ConflictError
from goexplore_cli.main import main
from goexplore_explore.worker import explore
from goexplore_service.storage.tables import cell_blobs, cells, roots, runs
from tests.support.reports import report_of, take_lease
from tests.support.services import explored_run


@pytest.fixture
def run(client):
    return explored_run(client, frames=1500, cells="domain")


def tamper(server, run, *statements):
    with server.context.database.write() as connection:
        for statement in statements:
            connection.execute(statement)
    archive = server.context.runs.archive(run.id)
    archive.is_closed = archive.is_in_doubt = True
    server.context.runs.archive(run.id)


def snapshots(client, run):
    return {cell.id: client.snapshot(run.id, cell.id) for cell in client.all_cells(run.id)}


def age(server, client, run):
    """As if an emulator with a shorter snapshot had made the run."""
    old = {cell: snapshot[:-4] for cell, snapshot in snapshots(client, run).items()}
    definition = server.context.runs.record(run.id).definition.model_dump(mode="json")
    definition["traits"] |= {"fingerprint": "ale-py 0.11", "snapshot_bytes": len(old[0])}
    pack = Compressor(old[0], "snapshot").pack
    tamper(
        server,
        run,
        runs.update().filter_by(id=run.id).values(definition=definition),
        roots.update().filter_by(run_id=run.id).values(snapshot=old[0]),
        *(
            cell_blobs.update().filter_by(run_id=run.id, id=cell).values(snapshot=pack(old[cell]))
            for cell in old
        ),
    )


def test_a_run_moves_to_a_new_emulator(server, client, run):
    original, counted = snapshots(client, run), list(client.all_cells(run.id))
    age(server, client, run)
    with pytest.raises(ConflictError, match=r"ale-py 0\.11"):
        take_lease(client, run)

    with pytest.raises(SystemExit) as ending:
        main(["rebuild", run.name, "--url", client.url])
    assert not ending.value.code
    with server.context.database.read() as connection:
        blobs = connection.execute(select(cell_blobs).filter_by(run_id=run.id)).all()
    assert all(row.snapshot and row.frame for row in blobs)
    assert (snapshots(client, run), list(client.all_cells(run.id))) == (original, counted)
    client.change_run(run.id, frames=2000)
    explore(client, run.id)
    assert client.verify(run.id).failed == 0


def test_a_rebuild_that_is_cut_short_leaves_a_run_that_works(server, client, run):
    age(server, client, run)
    client.request("POST", f"/runs/{run.id}/emulator")
    client.change_run(run.id, frames=2000)
    explore(client, run.id)
    assert client.run(run.id).cells >= run.cells
    assert client.verify(run.id).failed == 0


def test_an_emulator_that_plays_differently_is_refused(server, client, run):
    age(server, client, run)
    tamper(server, run, cells.update().filter_by(run_id=run.id, id=run.best_cell).values(score=123))
    before = snapshots(client, run)
    with pytest.raises(ConflictError, match=r"left as it is.*not 123"):
        client.rebuild(run.id)
    assert snapshots(client, run) == before


def test_a_damaged_snapshot_is_repaired_and_a_false_cell_is_set_aside(server, client, run):
    tamper(
        server,
        run,
        cell_blobs.update().filter_by(run_id=run.id, id=1).values(snapshot=b"junk"),
        cells.update().filter_by(run_id=run.id, id=2).values(score=123),
    )
    client.report(run.id, report_of(run, broken=[1]))
    assert client.rebuild(run.id).failures.keys() == {2}
    assert [client.cell(run.id, cell).state for cell in (1, 2)] == ["active", "set aside"]
    assert client.verify(run.id).failures.keys() == {2}
