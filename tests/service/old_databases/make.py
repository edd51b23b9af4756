"""Keeps a small database of today's schema, which every later release must open.

Run it before each release: python -m tests.service.old_databases.make
"""

import tempfile
from pathlib import Path

import zstandard

from goexplore import Client
from goexplore_service.storage.schema import schema_version
from tests.support.policies import evaluated_training
from tests.support.services import explored_run, serve


def main():
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "old.db")
        with serve(str(database)) as server, Client(server.url) as client:
            explored_run(client, name="game", frames=6000)
            lake = explored_run(client, "FrozenLake-v1", name="lake", env_options={"is_slippery": False})
            evaluated_training(client, lake)
            with server.context.database.read() as connection:
                version = schema_version(connection)
        Path(__file__).with_name(f"{version}.db.zst").write_bytes(
            zstandard.compress(database.read_bytes(), 19)
        )


if __name__ == "__main__":
    main()
