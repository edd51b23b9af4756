"""Cells that kill workers are set aside, and no others."""

import pytest

from goexplore.protocol import NewKey
from goexplore_cli.launcher import LocalLauncher
from tests.support.reports import features_of, report_of, take_lease
from tests.support.services import explored_run, new_run, wait_for

POISONED = 3


@pytest.fixture
def run(sqlite_client):
    run = new_run(sqlite_client, preset="paper", cells="fixed")
    cells = [(key, 0, [key]) for key in range(2, 8)]
    sqlite_client.report(run.id, report_of(run, cells, frames=100_000))
    return run


def set_aside(client, run):
    return [cell.id for cell in client.all_cells(run.id) if cell.state == "set aside"]


def cells_of(lease):
    return [start.cell for start in lease.starts + lease.stale]


def deaths_until_it_is_over(client, run):
    """Plays a worker that asks ahead, and dies whenever it gets to the poisoned cell."""
    for deaths in range(10):
        lease = take_lease(client, run, process=f"life {deaths}")
        for _ in range(30):
            ahead = take_lease(client, run, process=f"life {deaths}")
            if POISONED in cells_of(lease):
                break
            new_keys = [NewKey(cell.cell, cell.key, features_of(run)) for cell in lease.stale]
            client.report(
                run.id, report_of(run, lease=lease.id, key_version=lease.key_version, new_keys=new_keys)
            )
            lease = ahead if ahead.status == "work" else take_lease(client, run, process=f"life {deaths}")
        else:
            return deaths
    return "endless"


def test_only_the_poisoned_cell_of_a_lease_is_set_aside(sqlite_client, run):
    assert deaths_until_it_is_over(sqlite_client, run) == 3
    assert set_aside(sqlite_client, run) == [POISONED]


def test_a_poisoned_cell_does_not_hold_up_a_refit(sqlite_client, run):
    sqlite_client.report(run.id, report_of(run, refit=run.cell_options | {"width": 5}))
    assert deaths_until_it_is_over(sqlite_client, run) == 3
    assert [cell.id for cell in sqlite_client.all_cells(run.id) if cell.state == "active"] == [
        0,
        1,
        2,
        4,
        5,
        6,
    ]


def test_losing_a_whole_cluster_sets_nothing_aside(sqlite_client, run):
    for life in ("first", "second", "third"):
        for worker in range(8 if life != "third" else 1):
            take_lease(sqlite_client, run, f"worker {worker}", life)
    assert set_aside(sqlite_client, run) == []


def test_a_trial_that_never_arrived_does_not_block_its_worker(sqlite_client, run):
    take_lease(sqlite_client, run, process="killed")
    trial, ahead, again = (take_lease(sqlite_client, run) for _ in range(3))
    assert (len(trial.starts), ahead.status, again.status) == (1, "wait", "work")


def test_a_run_finishes_although_a_cell_crashes_real_workers(sqlite_client, tmp_path):
    plugin = tmp_path / "poison.py"
    plugin.write_text(
        "import os, signal\n"
        "from goexplore.returning import Returner\n"
        "go_to = Returner.go_to\n"
        "def crash(returner, start):\n"
        f"    os.kill(os.getpid(), signal.SIGKILL) if start.cell == {POISONED} else go_to(returner, start)\n"
        "Returner.go_to = crash\n"
    )
    run = explored_run(sqlite_client, frames=1000, cells="domain")
    sqlite_client.change_run(run.id, frames=5000)
    sqlite_client.explore_from(run.id, POISONED)
    with LocalLauncher(sqlite_client.url, None, [str(plugin)]) as launcher:

        def has_finished():
            launcher.keep({"victim": ["explore", f"--run-id={run.id}"]})
            return sqlite_client.run(run.id).status == "finished"

        wait_for(has_finished, seconds=600)
    assert set_aside(sqlite_client, run) in ([POISONED], [])  # a better way to it brings it back
    assert sqlite_client.verify(run.id).failed == 0
