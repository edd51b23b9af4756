"""Copying a whole run between databases."""

import io
import random
import secrets
from types import SimpleNamespace

import pytest
import zstandard

from goexplore import Client
from goexplore.errors import ConflictError, InvalidInputError, TooLargeError
from goexplore_cli.main import main
from goexplore_explore.worker import explore
from goexplore_service.copying.dumping import dump_run
from goexplore_service.copying.rows import End, Header, copied_tables, pack, unpack_rows
from goexplore_service.storage import tables
from goexplore_service.storage.bonus_tables import save_model
from goexplore_service.storage.schema import schema_version
from tests.support.policies import claim, evaluated_training
from tests.support.reports import report_of
from tests.support.services import explored_run, new_run, serve

LAKE = {"env": "FrozenLake-v1", "env_options": {"is_slippery": False}}


@pytest.fixture(scope="module")
def laptop(sqlite_server):
    with Client(sqlite_server.url) as client:
        run = explored_run(client, **LAKE)
        training, held, evaluation = evaluated_training(client, run)
        with sqlite_server.context.database.write() as connection:
            save_model(connection, run.id, "rnd", b"model")
            schema = schema_version(connection)
        yield SimpleNamespace(
            client=client, run=run, training=training, held=held, evaluation=evaluation, schema=schema
        )
        client.delete_job(training.id)


@pytest.fixture(scope="module")
def game(laptop):
    return explored_run(laptop.client, frames=1000, cells="domain")


def dump_of(client, run):
    return b"".join(client.download(f"/runs/{run.id}/dump"))


def rows_of(client, run, schema):
    return [(table.name, row) for table, row in unpack_rows(io.BytesIO(dump_of(client, run)), schema)]


def restore(client, rows, schema):
    parts = [Header(schema), *([str(table), *row.values()] for table, row in rows), End()]
    return client.upload("/dumps", map(pack, parts), params={"name": secrets.token_hex(4)})


def test_every_table_but_the_services_own_is_copied(laptop):
    assert tables.metadata.tables.keys() - {table.name for table in copied_tables()} == {"service", "holder"}


def test_a_run_goes_to_postgresql_and_back_unchanged(laptop, postgres, tmp_path):
    original = rows_of(laptop.client, laptop.run, laptop.schema)
    assert {table for table, _ in original} >= {"cell_blobs", "counter_log", "bonus_models", "job_episodes"}
    assert laptop.held.token.encode() not in dump_of(laptop.client, laptop.run)

    shared, home = postgres.new_database(), str(tmp_path / "home.db")
    with serve(shared) as server, Client(server.url) as client:
        client.copy_run(laptop.client.copy_run(laptop.run.id, client, "other").id, client, "another")
        for job in client.jobs()[::-1]:
            client.delete_job(job.id)  # so that no id is the same on both sides
        there = laptop.client.copy_run(laptop.run.id, client)
        training, evaluation = client.jobs()
        assert (training.status, training.policy, evaluation.policy) == ("queued", training.id, training.id)
        assert training.demos[0].run == training.settings.demos[0].run == there.id
        assert evaluation.settings.policy == training.id
    with pytest.raises(SystemExit) as ending:
        main(["copy", laptop.run.name, "--db", shared, "--to", home])
    assert not ending.value.code

    with serve(home) as server, Client(server.url) as client:
        (back,) = client.runs()
        assert back == laptop.client.run(laptop.run.id).model_copy(update={"id": back.id})
        returned = rows_of(client, back, laptop.schema)
        for (table, old), (new_table, new) in zip(original, returned, strict=True):
            ids = {"runs": ["id"], "jobs": list(old)}.get(table, ["run_id", "job_id"])
            assert (table, old | dict.fromkeys(ids)) == (new_table, new | dict.fromkeys(ids))
        training, evaluation = client.jobs()
        assert (training.name, training.latest) == (laptop.training.name, laptop.training.latest)
        assert (evaluation.status, evaluation.mean) == ("finished", laptop.evaluation.mean)
        assert claim(client, training).checkpoint == b"state"


def test_a_copy_verifies_and_explores_on(laptop, game, client):
    copy = laptop.client.copy_run(game.id, client, secrets.token_hex(4))
    assert list(client.all_cells(copy.id)) == list(laptop.client.all_cells(game.id))
    client.change_run(copy.id, frames=2000)
    explore(client, copy.id)
    assert client.run(copy.id).frames == 2000
    assert client.verify(copy.id).failed == 0


def test_a_dump_is_of_one_moment(server, client, monkeypatch):
    monkeypatch.setattr("goexplore_service.copying.dumping._CHUNK_BYTES", 0)
    run = new_run(client, **LAKE)
    chunks = dump_run(server.context.database, server.context.runs.record(run.id))
    first = next(chunks)
    client.report(run.id, report_of(run, [(5, 1.0, [1])]))
    copy = client.upload("/dumps", iter([first, *chunks]), params={"name": secrets.token_hex(4)}).json()
    assert (copy["frames"], len(list(client.all_cells(copy["id"])))) == (0, 1)


def test_a_backup_replaces_the_last_one_only_when_asked(laptop, database):
    with serve(database) as server, Client(server.url) as backups:
        old = laptop.client.copy_run(laptop.run.id, backups)
        backups.cells(old.id)
        with pytest.raises(ConflictError, match="--replace"):
            laptop.client.copy_run(laptop.run.id, backups)
        with pytest.raises(InvalidInputError, match="cut short"):
            backups.upload(
                "/dumps", iter([dump_of(laptop.client, laptop.run)[:-9]]), params={"replace": True}
            )
        assert backups.runs() == [old]

        new = laptop.client.copy_run(laptop.run.id, backups, replace=True)
        assert [(run.id, run.name) for run in backups.runs()] == [(new.id, old.name)]
        training, _ = backups.jobs()
        assert (training.name, training.demos[0].run) == (laptop.training.name, new.id)

        laptop.client.copy_run(laptop.run.id, backups, name="second")
        assert len(backups.jobs()) == 2


DAMAGE = [
    ("segments", {"actions": b"\xff"}),
    ("segments", {"parent": 2**40}),
    ("segments", {"parent": -5}),
    ("cells", {"score": float("nan")}),
    ("cells", {"segment": 2**40}),
    ("cells", {"features": b""}),
    ("cells", {"id": 2**20}),
    ("cells", {"run_id": 2**20}),
    ("cell_blobs", {"snapshot": b"junk"}),
    ("cell_blobs", {"id": 0}),
    ("cell_blobs", {"frame": zstandard.ZstdCompressor(write_checksum=True).compress(bytes(2**23))}),
    ("counter_log", {"counters": b"junk"}),
    ("counter_log", {"counters": zstandard.compress(b"odd")}),
    ("roots", {"snapshot": b"junk"}),
    ("runs", {"state": {"top_cell": 2**20}}),
    ("runs", {"definition": {}}),
    ("runs", {"created_at": 1e30}),
    ("reports", {"lease": "nul\0"}),
]


@pytest.mark.parametrize(("table", "damage"), DAMAGE, ids=[f"{t}.{next(iter(d))}" for t, d in DAMAGE])
def test_a_damaged_dump_leaves_nothing_behind(laptop, game, client, table, damage):
    rows = rows_of(laptop.client, game, laptop.schema)
    [row for name, row in rows if name == table][-1].update(damage)
    before = [run.id for run in client.runs()]
    with pytest.raises(InvalidInputError):
        restore(client, rows, laptop.schema)
    assert [run.id for run in client.runs()] == before


def test_a_dump_that_is_cut_anywhere_or_foreign_is_refused(laptop):
    dump = dump_of(laptop.client, laptop.run)
    for end in [0, len(dump) - len(pack(End())), *random.Random(0).sample(range(len(dump)), 10)]:
        with pytest.raises(InvalidInputError, match="cut short"):
            laptop.client.upload("/dumps", iter([dump[:end]]), params={"name": "cut"})
    with pytest.raises(ConflictError, match="different releases"):
        restore(laptop.client, [], "9999")
    with pytest.raises(TooLargeError):
        laptop.client.upload("/dumps", iter([b"\xff" * 8]))
