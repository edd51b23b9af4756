"""Workers on a real Ray cluster of two nodes."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from goexplore import Client, GoExploreError
from goexplore_cli.connecting import Session
from goexplore_cli.launcher import launch
from tests.support.databases import free_port
from tests.support.ray_cluster import ray_cluster
from tests.support.services import COMMAND, explored_run, goexplore_json, serve, wait_for

TOKEN = "kept-from-the-cluster-logs"


@pytest.fixture(scope="module")
def nodes():
    with ray_cluster() as (cluster, add_node):
        yield SimpleNamespace(cluster=cluster, add=add_node, head=add_node(cpus=1))


@pytest.fixture
def client(tmp_path, monkeypatch, nodes):
    """The token is set once the head is up, so its workers can only have it from the launcher."""
    monkeypatch.setenv("GOEXPLORE_TOKEN", TOKEN)
    with serve(str(tmp_path / "test.db"), token=TOKEN) as server, Client(server.url) as client:
        yield client


def workers_on(node):
    (raylet,) = node.all_processes["raylet"]
    found = []
    for process in psutil.Process(raylet.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "--supervised" in process.cmdline():
                found.append(process)
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def frames_by_worker(client):
    return {worker.name: worker.frames for run in client.runs() for worker in client.workers(run.id)}


def wait_for_reports_from_both(client):
    before = frames_by_worker(client)
    wait_for(lambda: sum(now > before.get(name, 0) for name, now in frames_by_worker(client).items()) == 2)


def test_a_run_replaces_the_workers_of_a_lost_node(nodes, client):
    doomed = nodes.add(cpus=1)
    command = [*COMMAND, "run", "montezuma_revenge", "--cells=domain", "--json", "--url", client.url]
    with subprocess.Popen([*command, "--ray", nodes.cluster.address], stdout=subprocess.PIPE) as process:
        try:
            wait_for_reports_from_both(client)
            (survivor,), (lost,) = workers_on(nodes.head), workers_on(doomed)
            lost.kill()
            nodes.cluster.remove_node(doomed, allow_graceful=False)
            client.change_run(1, paused=True)  # the node's successor starts sooner

            successor = nodes.add(cpus=1)
            (replacement,) = wait_for(lambda: workers_on(successor))
            client.change_run(1, paused=False)
            wait_for_reports_from_both(client)
            assert workers_on(nodes.head) == [survivor]
        finally:
            process.terminate()
        assert json.load(process.stdout)["frames"] == client.run(1).frames
    assert process.returncode == 0
    wait_for(lambda: is_gone(survivor) and is_gone(replacement))
    assert client.verify(1).failed == 0


def test_a_training_runs_on_the_cluster(nodes, client):
    run = explored_run(client, "FrozenLake-v1", env_options={"is_slippery": False})
    on_ray = ["--url", client.url, "--ray", nodes.cluster.address]
    result = goexplore_json("robustify", run.name, "--frames=1000", "--cores=1", *on_ray)
    assert result["status"] == "finished"
    assert client.find_policy(result["policy"]).frames == result["frames"] > 0
    logs = Path(nodes.head.get_logs_dir_path()).rglob("*.*")
    assert not any(TOKEN.encode() in log.read_bytes() for log in logs if log.is_file())


@pytest.mark.parametrize("address", ["127.0.0.1:{port}", "local", "127.0.0.1:99999"])
def test_a_wrong_address_is_refused_and_starts_no_cluster(client, address):
    with (
        pytest.raises(GoExploreError, match="Cannot join the Ray cluster"),
        launch(Session(client, None), None, address.format(port=free_port())),
    ):
        pass


def test_a_service_on_loopback_is_refused_for_other_machines(client, monkeypatch):
    from goexplore_cli.ray_launcher import url_for_cluster

    machines = [{"NodeManagerAddress": address, "Alive": True} for address in ("192.0.2.1", "192.0.2.2")]
    monkeypatch.setattr("ray.nodes", lambda: machines)
    monkeypatch.setattr("ray.util.get_node_ip_address", lambda: "192.0.2.1")
    with pytest.raises(GoExploreError, match=r"--host 0\.0\.0\.0"):
        url_for_cluster(Session(client, None))
    everywhere = SimpleNamespace(config=SimpleNamespace(host="0.0.0.0"))
    assert url_for_cluster(Session(client, everywhere)) == client.url.replace("127.0.0.1", "192.0.2.1")
