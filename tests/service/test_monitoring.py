"""Health, metrics and logs."""

import logging

import httpx
from prometheus_client.parser import text_string_to_metric_families

from goexplore.protocol import LeaseRequest
from goexplore_service.journal import Journal
from tests.support.services import explored_run, new_run, wait_for


def get(server, path):
    return httpx.get(f"{server.url}{path}", trust_env=False, timeout=120)


def test_metrics_count_frames_and_requests(sqlite_server, sqlite_client):
    run = explored_run(sqlite_client, frames=1000, name='metrics "of" a\\run')
    families = text_string_to_metric_families(get(sqlite_server, "/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert samples["goexplore_run_frames_total", run.name] == run.frames > 0
    assert samples["goexplore_run_cells", run.name] == run.cells
    assert samples["goexplore_request_seconds_count", "send_report", "200"] >= 1
    assert samples["goexplore_database_up",] == 1
    assert get(sqlite_server, "/health").status_code == get(sqlite_server, "/ready").status_code == 200


def test_changes_and_failures_are_logged_but_not_each_retry(sqlite_server, sqlite_client, caplog):
    caplog.set_level(logging.INFO, "goexplore_service")
    run = new_run(sqlite_client)
    for _ in range(20):
        get(sqlite_server, f"/api/v1/runs/{run.id}/cells/forged%0Aline/snapshot")
    sqlite_client.runs()
    sqlite_client.delete_run(run.id)
    wait_for(lambda: "DELETE" in caplog.text)
    assert "POST /api/v1/runs from 127.0.0.1: 201" in caplog.text
    assert 1 <= caplog.text.count("Bad value for cell_id") < 20
    assert "GET /api/v1/runs from" not in caplog.text
    assert not any("\n" in message for message in caplog.messages)


def test_the_journal_tells_each_event_once(sqlite_server, sqlite_client, caplog):
    caplog.set_level(logging.INFO, "goexplore_service.journal")
    journal = Journal(sqlite_server.context.runs)
    run = new_run(sqlite_client)
    sqlite_client.lease(run.id, LeaseRequest("ant", "1", run.traits.fingerprint))
    journal.update()
    journal.update()
    sqlite_client.leave(run.id, "ant", "out of memory")
    journal.update()
    journal.update()
    assert [line.partition(":")[0] for line in caplog.messages if run.name in line] == [
        f"Run {run.name!r} is exploring",
        f"Worker 'ant' of run {run.name!r} has joined",
        f"Run {run.name!r} is waiting",
        f"Worker 'ant' of run {run.name!r} has failed with 'out of memory'",
    ]
