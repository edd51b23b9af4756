"""A short, seeded version of benchmarks/faults.py."""

import random

from benchmarks.faults import audit, endure, kinds_of_fault
from tests.support.reports import report_of
from tests.support.services import new_run


def test_postgresql_loses_nothing_to_one_fault_of_each_kind(tmp_path):
    faults = kinds_of_fault(on_postgres=True, fills_disk=False)
    random.Random(0).shuffle(faults)
    assert endure(faults, on_postgres=True, logs=tmp_path, seed=0, explorers=1)["problems"] == []


def test_sqlite_loses_nothing_to_a_full_disk_or_a_killed_service(tmp_path):
    faults = ["delay a report", "fill the disk", "drop a receipt", "kill the service"]
    assert endure(faults, on_postgres=False, logs=tmp_path, seed=0, explorers=1)["problems"] == []


def test_the_audit_notices_what_is_lost_or_false(sqlite_client):
    run = new_run(sqlite_client, "FrozenLake-v1", name="audited", env_options={"is_slippery": False})
    stored, lost = report_of(run, [(5, 1.0, [1])]), report_of(run, [(5, 2.0, [1])])
    sqlite_client.report(run.id, stored)
    assert audit(sqlite_client, sqlite_client.run(run.id), [stored, lost]) == [
        "audited counts 40 frames, but 80 were acknowledged",
        "audited has lost 1 acknowledged cells",
        "audited has lost its best score",
        "1 cells of audited do not replay",
    ]
