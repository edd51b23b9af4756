"""Empty SQLite and PostgreSQL databases."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    """A private server on loopback."""

    def __init__(self):
        found = [
            shutil.which("pg_ctl"),
            *sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), reverse=True),
        ]
        self._pg_ctl = next(filter(None, found), None)
        if self._pg_ctl is None:
            pytest.skip("PostgreSQL is not installed")
        self.port = free_port()
        self._folder = tempfile.mkdtemp(prefix="goexplore-postgres-")
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._control("initdb", "-o", "--username=goexplore --auth=trust --encoding=UTF8 --no-sync")
        self.start()

    def _control(self, *arguments):
        command = [self._pg_ctl, "--silent", "--wait", "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, check=True, user=self._user, cwd=self._folder)

    def start(self):
        self._control(
            "start", "-l", f"{self._folder}/log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        )

    def stop(self):
        self._control("stop", "-m", "immediate")

    def new_database(self):
        import psycopg

        name = f"test_{secrets.token_hex(4)}"
        server = f"postgresql://goexplore@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


def new_database(kind, request):
    if kind == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return str(request.getfixturevalue("tmp_path_factory").mktemp("database") / "test.db")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """The location of an empty database of each kind."""
    return new_database(request.param, request)
