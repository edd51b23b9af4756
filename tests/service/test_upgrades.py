"""Databases that earlier releases wrote still open, and their runs go on."""

from pathlib import Path

import pytest
import zstandard

from goexplore import Client
from goexplore_explore.worker import explore
from tests.support.services import serve

OLD_DATABASES = sorted(Path(__file__).with_name("old_databases").glob("*.db.zst"))


@pytest.mark.parametrize("old", OLD_DATABASES, ids=lambda file: file.name)
def test_an_old_database_verifies_and_explores_on(old, tmp_path):
    database = tmp_path / "old.db"
    database.write_bytes(zstandard.decompress(old.read_bytes()))
    with serve(str(database)) as server, Client(server.url) as client:
        assert [(run.name, run.frames) for run in client.runs()] == [("game", 6000), ("lake", 4000)]
        client.rebuild(client.find_run("lake").id)  # its fingerprint names the Gymnasium of that day
        for run in client.runs():
            client.change_run(run.id, frames=run.frames + 1000)
            explore(client, run.id)
            assert client.run(run.id).frames == run.frames + 1000
            verification = client.verify(run.id)
            assert (verification.checked > 1, verification.failed) == (True, 0)
        training, evaluation = client.jobs()
        assert (client.find_policy(training.name).frames, evaluation.mean) == (100, 0)
