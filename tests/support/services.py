"""Running services, and ways to drive them."""

import json
import secrets
import subprocess
import sys
import time

import pytest

from goexplore import Client, RunSettings
from goexplore_explore.worker import explore
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server
from tests.support.databases import new_database

COMMAND = [sys.executable, "-m", "goexplore_cli"]


def serve(database, **options):
    return Server(ServiceConfig(database, port=0, **options))


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def server(request):
    """A service on each database, shared between tests: give runs unique names, as `new_run` does."""
    with serve(new_database(request.param, request)) as server:
        yield server


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


@pytest.fixture(scope="session")
def sqlite_server(request):
    """A shared service for tests that do not depend on the database."""
    with serve(new_database("sqlite", request)) as server:
        yield server


@pytest.fixture
def sqlite_client(sqlite_server):
    with Client(sqlite_server.url) as client:
        yield client


def new_run(client, env="montezuma_revenge", **settings):
    return client.create_run(RunSettings.parse({"env": env, "name": secrets.token_hex(6)} | settings))


def explored_run(client, env="montezuma_revenge", frames=4000, **settings):
    """A run that one worker, in this process, has explored to its budget."""
    run = new_run(client, env, frames=frames, **settings)
    explore(client, run.id)
    return client.run(run.id)


def goexplore(*arguments, cwd=None, check=True):
    """Run the command in a process of its own."""
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, timeout=600
    )
    assert not check or result.returncode == 0, result.stderr
    return result


def goexplore_json(*arguments, cwd=None):
    return json.loads(goexplore(*arguments, "--json", cwd=cwd).stdout)


def wait_for(condition, seconds=180):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value
