"""Runs the compose file's own commands, environment and health checks as processes, with no Docker engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import psycopg
import pytest

from tests.support.databases import Postgres, free_port
from tests.support.services import COMMAND, wait_for

ROOT = Path(__file__).parents[2]


def compose_config(*options, **variables):
    """The file as Docker Compose itself validates and resolves it."""
    for client in (["docker-compose"], ["docker", "compose"]):
        if (
            shutil.which(client[0])
            and subprocess.run([*client, "version"], capture_output=True).returncode == 0
        ):
            command = [*client, "--env-file", os.devnull, *options, "config", "--format", "json"]
            return json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | variables))
    return pytest.skip("Docker Compose is not installed")


class PasswordPostgres(Postgres):
    """Set up from the same variables as the `postgres` image."""

    def __init__(self, environment):
        super().__init__()
        password = Path(environment["POSTGRES_PASSWORD_FILE"]).read_text().strip()
        with psycopg.connect(self.new_database(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {environment['POSTGRES_DB']}")
            connection.execute(f"ALTER ROLE {environment['POSTGRES_USER']} PASSWORD '{password}'")
            (rules,) = connection.execute("SHOW hba_file").fetchone()
        Path(rules).write_text("host all all 127.0.0.1/32 scram-sha-256\n")
        self.stop()
        self.start()


class Stack:
    """Volumes become folders, and every container's address becomes loopback."""

    def __init__(self, folder):
        self.port = free_port()
        self.processes = {}
        self.postgres = None
        self._folder = folder
        self._services = compose_config(GOEXPLORE_PORT=str(self.port))["services"]

    def up(self):
        needs = {name: service.get("depends_on", {}) for name, service in self._services.items()}
        for name in TopologicalSorter(needs).static_order():
            for needed, dependency in needs[name].items():
                self._await(needed, dependency["condition"])
            self.start(name)

    def start(self, name):
        service = self._services[name]
        environment = {key: self._local(name, value) for key, value in service.get("environment", {}).items()}
        if name == "postgres":
            self.postgres = PasswordPostgres(environment)
            return
        command = [*COMMAND, *(self._local(name, word) for word in service["command"])]
        with (self._folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                command, env=os.environ | environment, cwd=self._folder, stdout=log, stderr=log
            )

    def log(self, name):
        return (self._folder / f"{name}.log").read_text()

    def is_healthy(self, name):
        _, program, *arguments = self._services[name]["healthcheck"]["test"]
        command = [
            sys.executable if program == "python" else program,
            *(self._local(name, a) for a in arguments),
        ]
        return subprocess.run(command, capture_output=True).returncode == 0

    def _await(self, name, condition):
        process = self.processes.get(name)
        if condition == "service_completed_successfully":
            assert process.wait(600) == 0, self.log(name)
        else:
            wait_for(lambda: (process and process.poll() is not None) or self.is_healthy(name))
            assert not process or process.poll() is None, self.log(name)

    def _local(self, name, text):
        for volume in self._services[name]["volumes"]:
            folder = self._folder / volume["source"]
            folder.mkdir(exist_ok=True)
            text = text.replace(volume["target"], str(folder))
        text = re.sub(r"(?<=//)service(?=:)|(?<=@)postgres(?=:)|0\.0\.0\.0", "127.0.0.1", text)
        ports = {"8642": self.port, "5432": self.postgres and self.postgres.port}
        return re.sub(r"(?<=[:=])(8642|5432)\b", lambda port: str(ports[port[0]]), text)

    def close(self):
        for process in self.processes.values():
            process.kill()
            process.wait()
        if self.postgres:
            self.postgres.close()
