"""Whatever stops a run, the same command resumes it."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from goexplore import Client
from goexplore.errors import UnavailableError
from goexplore.merge import rank
from tests.support.databases import free_port
from tests.support.services import COMMAND, goexplore_json, serve, wait_for

RUN = ["run", "montezuma_revenge", "--cells", "domain", "--workers", "1"]


@contextmanager
def running(folder, *arguments):
    command = [*COMMAND, *RUN, "--json", *map(str, arguments)]
    with psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def frames_of(client):
    with suppress(UnavailableError):
        return sum(run.frames for run in client.runs())
    return 0


def ranks(client):
    return {cell.id: rank(cell.score, cell.length) for cell in client.all_cells(1)}


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
def test_nothing_is_lost_and_nothing_is_left_running(tmp_path, how):
    port = free_port()
    with running(tmp_path, "--port", port) as process, Client(f"127.0.0.1:{port}") as client:
        wait_for(lambda: frames_of(client) > 2000)
        acknowledged, frames, children = ranks(client), frames_of(client), process.children(recursive=True)
        if how == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
            assert json.load(process.stdout)["frames"] >= frames
            assert process.wait() == 0
        else:
            process.kill()
        assert len(children) == 2
        wait_for(lambda: all(map(is_gone, children)))

    with serve(str(tmp_path / "goexplore.db")) as server, Client(server.url) as client:
        stored = ranks(client)
        assert all(stored[cell] >= best for cell, best in acknowledged.items())
        budget = frames_of(client) + 1000
        assert budget >= frames + 1000
        assert client.verify(1).failed == 0
    resumed = goexplore_json(*RUN, "--frames", budget, cwd=tmp_path)
    assert (resumed["id"], resumed["frames"]) == (1, budget)


def test_a_killed_worker_is_replaced_and_a_stopped_service_taken_over(tmp_path):
    port = free_port()
    server = serve(str(tmp_path / "goexplore.db"))
    with running(tmp_path, "--port", port) as process:
        with server, Client(server.url) as client:
            wait_for(lambda: frames_of(client))
            (worker,) = process.children()
            worker.kill()
            worker.wait()
            frames = frames_of(client) + 2000
            wait_for(lambda: frames_of(client) > frames)

        with Client(f"127.0.0.1:{port}") as client:
            frames = wait_for(lambda: frames_of(client))
            wait_for(lambda: frames_of(client) > frames)
            client.change_run(1, frames=1)
        assert json.load(process.stdout)["frames"] > frames
