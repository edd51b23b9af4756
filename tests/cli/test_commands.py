"""The command as users type it."""

import csv
import json
import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from goexplore.errors import InvalidInputError
from goexplore_cli.settings_files import gather_settings
from goexplore_service.storage.database import Database
from tests.support.services import explored_run, goexplore, goexplore_json, serve


def refusal(*arguments, cwd):
    """The one line with which the command fails, having changed no file."""
    before = {path: path.read_bytes() for path in cwd.iterdir()}
    result = goexplore(*arguments, cwd=cwd, check=False)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert {path: path.read_bytes() for path in cwd.iterdir()} == before
    (line,) = result.stderr.splitlines()
    return line


def test_a_run_from_start_to_deletion(tmp_path):
    name = "[red]é 試験/1"
    run = goexplore_json("run", "MontezumaRevenge-v4", "--name", name, "--frames", "6k", cwd=tmp_path)
    assert (run["run"], run["frames"], run["rooms"], run["level"], run["bonus_updates"]) == (
        name,
        6000,
        1,
        1,
        0,
    )
    assert run["seconds"] > 0

    # With a service holding the database, these commands attach to it.
    with serve(str(tmp_path / "goexplore.db")):
        assert goexplore_json("show", name, cwd=tmp_path) == run
        assert name in goexplore("runs", cwd=tmp_path).stdout
        assert goexplore_json("verify", name, cwd=tmp_path)["checked"] == run["cells"]
        goexplore("delete", name, cwd=tmp_path)
    assert goexplore_json("runs", cwd=tmp_path) == []


def test_json_and_csv_exports_hold_the_same_actions(sqlite_client, tmp_path):
    run = explored_run(sqlite_client, "boxing")
    for file in ("best.json", "best.csv"):
        goexplore("export", run.name, "-o", tmp_path / file, "--url", sqlite_client.url)
    exported = json.loads((tmp_path / "best.json").read_text())
    assert (exported["rom"], exported["frame_skip"], exported["score"]) == ("boxing", 4, run.best_score)
    rows = list(csv.DictReader((tmp_path / "best.csv").read_text().splitlines()))
    assert [int(row["action"]) for row in rows] == exported["actions"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run montezuma", "did you mean 'montezuma_revenge'?"),
        ("run pong --frames 2x", "'2x' is not a whole number"),
        ("run pong --workers many", "Invalid value for '--workers'"),
        ("run pong --set sead=1", "did you mean 'seed'?"),
        ("run pong --config none.toml", "none.toml: No such file"),
        ("run pong --db missing/a.db", "Cannot use missing/a.db as a database"),
        ("shwo pong", "show"),
        ("show pong", "Unknown run 'pong'"),
        ("export pong -o goexplore.db --format json", "is the database itself"),
    ],
)
def test_bad_input_gets_one_sentence_and_leaves_nothing(tmp_path, arguments, message):
    assert message in refusal(*arguments.split(), cwd=tmp_path)


def test_a_busy_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert f"port {port}: Address already in use" in refusal("run", "pong", "--port", port, cwd=tmp_path)


def test_foreign_files_are_left_untouched(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database. " * 20)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE runs (id)")
    assert "not a database" in refusal("run", "pong", "--db", "notes.txt", cwd=tmp_path)
    assert "another program's tables" in refusal("serve", "--db", "other.db", cwd=tmp_path)


def test_a_read_only_database_is_refused(tmp_path):
    path = tmp_path / "a.db"
    path.touch()
    Database(str(path)).close()
    before = path.read_bytes()
    path.chmod(0o444)
    # Root ignores permissions unless it gives up that capability.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_a_user, sys.executable, "-m", "goexplore_cli", "run", "pong", "--db", path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (result.returncode, path.read_bytes()) == (1, before)
    assert "readonly database" in result.stderr


def test_a_second_service_on_one_database_is_refused(database):
    with serve(database) as first:
        result = goexplore("serve", "--db", database, check=False)
    assert result.returncode == 1
    assert result.stderr.endswith(f"is already open in the service at {first.url}.\n")


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "goexplore_cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pydantic", "httpx", "sqlalchemy", "fastapi", "torch"}


def test_options_win_over_assignments_which_win_over_the_file(tmp_path):
    file = tmp_path / "run.toml"
    file.write_bytes(
        b'\xef\xbb\xbfenv = "pong"\r\nseed\xc2\xa0= 1\r\n[rollout]\r\nsteps = 5\r\nrepeat = 0.5\r\n'
    )
    settings = gather_settings(file, ["rollout.steps = 9", "seed=2", "cells=fixed"], seed=3, name=None)
    assert settings == {"env": "pong", "seed": 3, "cells": "fixed", "rollout": {"steps": 9, "repeat": 0.5}}
    file.write_text("env = pong")
    with pytest.raises(InvalidInputError, match="line 1"):
        gather_settings(file, [])
