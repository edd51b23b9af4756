"""docker-compose.yml: its form by `docker compose config`, and its behaviour as processes."""

import re
from contextlib import closing

import pytest

from goexplore import Client
from goexplore.training_settings import RobustifySettings
from tests.deployment.compose import Stack, compose_config
from tests.support.services import new_run, wait_for

WORKERS = ("explore", "score", "return", "robustify")


def test_only_the_ui_is_published_and_only_on_loopback():
    services = compose_config("--profile", "gpu")["services"]
    published = [(name, port["host_ip"]) for name in services for port in services[name].get("ports", ())]
    assert published == [("service", "127.0.0.1")]
    for name in (*WORKERS, "robustify-gpu"):
        assert [volume["source"] for volume in services[name]["volumes"]] == ["service-secrets"]
    assert {name for name in services if services[name].get("restart") != "unless-stopped"} == {
        "init",
        "first-run",
    }
    (device,) = services["robustify-gpu"]["deploy"]["resources"]["reservations"]["devices"]
    assert device["capabilities"] == ["gpu"]


@pytest.fixture
def stack(tmp_path):
    with closing(Stack(tmp_path)) as stack:
        stack.up()
        yield stack


def test_up_explores_and_idle_workers_take_up_what_needs_them(stack, tmp_path):
    (link,) = re.findall(r"http\S+", stack.log("init"))
    with Client(link, patience=120) as client:
        wait_for(lambda: client.find_run("montezuma_revenge").frames)
        client.change_run(1, paused=True)

        stack.processes["service"].terminate()
        assert stack.processes["service"].wait(120) == 0
        stack.start("init")
        stack.start("service")

        lake = new_run(client, "FrozenLake-v1", heuristic="rnd", env_options={"is_slippery": False})
        wait_for(lambda: (run := client.run(lake.id)).bonus_updates and run.best_score == 1, seconds=600)
        client.change_run(lake.id, paused=True)
        job = client.robustify(RobustifySettings.parse({"demos": [{"run": lake.id}], "frames": 500}))
        wait_for(lambda: client.job(job.id).status not in ("queued", "running"), seconds=600)
        assert client.job(job.id).status == "finished"
        assert client.verify(1).failed == 0

    for names in (WORKERS, ["service"]):
        for name in names:
            assert stack.processes[name].poll() is None, stack.log(name)
            stack.processes[name].terminate()
        assert [stack.processes[name].wait(120) for name in names] == [0] * len(names)

    assert re.findall(r"http\S+", stack.log("init")) == [link, link]
    assert "Run 'montezuma_revenge' is" in stack.log("service")
    password = (tmp_path / "database-secrets" / "password").read_text().strip()
    for name in stack.processes:
        assert password not in stack.log(name)
        assert (client.token in stack.log(name)) == (name == "init")
