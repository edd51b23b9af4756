"""Runs, budgets, leases and listings, on both databases."""

import random
import subprocess
import sys
import time

import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select

from goexplore import Client, RunSettings
from goexplore.errors import ConflictError, InvalidInputError, NotFoundError
from goexplore.protocol import Find, Segment
from goexplore_service.storage import tables
from tests.support.reports import features_of, report_of, take_lease
from tests.support.services import new_run, serve


def test_the_migrations_build_the_schema_that_the_code_uses(server):
    with server.context.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "goexplore_version"})
        assert compare_metadata(context, tables.metadata) == []


def test_the_same_settings_resume_a_run_and_other_settings_do_not(client):
    def create(**settings):
        return client.create_run(RunSettings.parse({"env": "Pitfall-v4"} | settings), resume=True)

    first = create(cells="domain", preset="paper", seed=3, frames="1k")
    assert first.name == "pitfall-domain-paper-seed3"
    again = create(env="pitfall", cells="Domain", preset="paper", seed=3, frames="2k")
    assert (again.id, again.settings.frames) == (first.id, 2000)
    assert create(name=first.name).settings == again.settings
    assert create(cells="domain", preset="paper", seed=3, rollout={"steps": 5}).id != first.id

    for setting, value in [
        ("env", "montezuma_revenge"),
        ("seed", 4),
        ("cells", "fixed"),
        ("rollout", {"steps": 5}),
    ]:
        with pytest.raises(ConflictError, match=f"has {setting}"):
            create(name=first.name, **{setting: value})
    with pytest.raises(ConflictError, match="exists already"):
        new_run(client, name=first.name)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"env": "pitfal"}, "did you mean 'pitfall'"),
        ({"env": "combat"}, "two players"),
        ({"cells": "domian"}, "did you mean 'domain'"),
        ({"env": "pong", "cells": "domain"}, "only for montezuma_revenge and pitfall"),
        ({"heuristic": "goexplore"}, "did you mean 'go-explore'"),
        ({"cells": "fixed", "cell_options": {"widht": 3}}, "did you mean 'width'"),
    ],
)
def test_bad_settings_make_no_run(sqlite_client, settings, message):
    before = len(sqlite_client.runs())
    with pytest.raises(InvalidInputError, match=message):
        new_run(sqlite_client, **settings)
    assert len(sqlite_client.runs()) == before


def test_deleting_a_run_removes_its_rows_and_nothing_else(server, client):
    doomed, kept = new_run(client), new_run(client)
    for run in (doomed, kept):
        client.report(run.id, report_of(run, [(10, 1, [1])], visits=[(10, 1)]))
    client.delete_run(doomed.id)

    with pytest.raises(NotFoundError):
        client.report(doomed.id, report_of(doomed))
    assert client.trajectory(kept.id).actions == [1]
    with server.context.database.read() as connection:
        for table in tables.metadata.tables.values():
            if "run_id" in table.c:
                assert connection.scalar(select(func.count()).where(table.c.run_id == doomed.id)) == 0


def test_leases_never_exceed_the_budget(client):
    run = new_run(client, frames=1000)
    leases = [take_lease(client, run) for _ in range(8)]
    assert sum(lease.frames for lease in leases) == 1000
    assert leases[-1].status == "wait"
    for lease in leases:
        if lease.status == "work":
            client.report(run.id, report_of(run, lease=lease.id, frames=lease.frames))
    assert (take_lease(client, run).status, client.run(run.id).status) == ("finished", "finished")

    assert client.change_run(run.id, frames="2k", paused=True).status == "paused"
    assert take_lease(client, run).status == "wait"
    client.change_run(run.id, paused=False)
    assert take_lease(client, run).status == "work"


def test_a_restarted_or_departed_worker_frees_its_leases(client):
    run = new_run(client, frames=100)
    assert [take_lease(client, run).frames for _ in range(2)] == [100, 0]
    assert take_lease(client, run, process="second").frames == 100
    client.leave(run.id, "test", "out of memory")
    assert [(w.status, w.last_error) for w in client.workers(run.id)] == [("failed", "out of memory")]
    assert take_lease(client, run, worker="other").frames == 100


def test_a_lapsed_lease_is_handed_out_again_and_its_late_report_still_counts(database):
    with serve(database, lease_seconds=0.2) as server, Client(server.url) as client:
        run = new_run(client, frames=100)
        lapsed = take_lease(client, run, worker="slow")
        time.sleep(0.25)
        assert take_lease(client, run).frames == 100
        assert client.workers(run.id)[0].status == "lost"
        assert (
            client.report(run.id, report_of(run, [(10, 1, [1])], lease=lapsed.id, worker="slow")).added == 1
        )


def test_explore_from_spends_the_next_lease_on_that_cell(client):
    run = new_run(client)
    client.report(run.id, report_of(run, [(key, 0, [1]) for key in range(10, 60)]))
    client.explore_from(run.id, 17)
    assert {start.cell for start in take_lease(client, run).starts} == {17}


def test_pages_are_sorted_filtered_and_complete(client):
    run, chooser = new_run(client, cells="domain"), random.Random(3)
    finds = [
        Find(
            key,
            chooser.randrange(4),
            chooser.randint(1, 9),
            0,
            features_of(run, level=1, room=chooser.randrange(3)),
        )
        for key in range(10, 110)
    ]
    client.report(run.id, report_of(run, segments=[Segment(0, 0, bytes(9))], finds=finds))
    matching = [
        (cell, find) for cell, find in enumerate(finds, 1) if find.features[1] == 2 and find.length >= 3
    ]

    for descending, sign in ((True, -1), (False, 1)):
        pages = [
            client.cells(run.id, "score", descending, ["room=2", "length >= 3"], offset, limit=7)
            for offset in range(0, 49, 7)
        ]
        expected = [cell for cell, find in sorted(matching, key=lambda item: sign * item[1].score)]
        assert [cell.id for page in pages for cell in page.cells] == expected
        assert {page.total for page in pages} == {len(expected)}
    with pytest.raises(InvalidInputError, match="did you mean 'score'"):
        client.cells(run.id, sort="scor")
    with pytest.raises(InvalidInputError, match="not a condition"):
        client.cells(run.id, where=["1=1; DROP TABLE cells"])
    assert (client.run(run.id).rooms, client.run(run.id).level) == (3, 1)


def test_the_history_has_every_record(client):
    run = new_run(client)
    client.report(run.id, report_of(run, [(10, 1, [1])], frames=1_000_000))
    for score in (1, 1, 5, 5, 5):
        client.report(run.id, report_of(run, [(10, score, [1])], frames=4))
    history = [(point.frames, point.best_score) for point in client.progress(run.id)]
    assert history == [(0, None), (1_000_000, 1), (1_000_012, 5), (1_000_020, 5)]


def test_a_dead_simulator_process_is_replaced(sqlite_client):
    new_run(sqlite_client)
    simulators = [
        child for child in psutil.Process().children() if "simulation.process" in str(child.cmdline())
    ]
    assert simulators
    for process in simulators:
        process.kill()
        process.wait()
    assert new_run(sqlite_client).cells == 1


def test_the_api_process_loads_neither_torch_nor_an_emulator(tmp_path):
    program = f"""
import sys
from goexplore import Client, RunSettings
from goexplore.protocol import LeaseRequest
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server
with Server(ServiceConfig({str(tmp_path / "a.db")!r}, port=0)) as server, Client(server.url) as client:
    for env in ("pong", "Taxi"):
        run = client.create_run(RunSettings(env=env))
        client.lease(run.id, LeaseRequest("w", "p", run.traits.fingerprint))
        client.frame_png(run.id, 0)
        assert client.verify(run.id).checked == 1
print(sorted({{"torch", "ale_py"}} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_the_openapi_schema_describes_the_worker_protocol(sqlite_client):
    schema = sqlite_client.request("GET", f"{sqlite_client.url}/openapi.json").json()
    body = schema["paths"]["/api/v1/runs/{run_id}/reports"]["post"]["requestBody"]["content"]
    assert body["application/msgpack"]["schema"] == {"$ref": "#/components/schemas/wire.Report"}
    messages = schema["components"]["schemas"]
    assert messages["wire.Segment"]["properties"]["actions"]["format"] == "binary"
    assert {"wire.Lease", "wire.Start", "wire.Find", "wire.Outcome"} <= messages.keys()
