"""Builds a Montezuma run of any size, for benchmarks of the service and the UI.

It explores briefly, then copies real cells under made-up keys and places. Copies replay, but do not verify.
"""

import argparse

import numpy as np

from goexplore import Client, RunSettings
from goexplore.models import Run
from goexplore_explore.worker import explore
from goexplore_service.archive.table import FEATURE
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server
from goexplore_service.storage.archive import ArchiveStore
from goexplore_service.storage.records import Changes

REAL_FRAMES = 20_000
BATCH = 50_000


def grow(server: Server, run_id: int, cells: int) -> None:
    """Write copies straight into the database. The service sees them once it has restarted."""
    archive = server.context.runs.archive(run_id)
    with archive.store() as store:
        real = list(store.cells(range(1, min(archive.table.count, 1000))).values())

    rng, state = np.random.default_rng(0), archive.run.state
    level, room = (list(archive.table.feature_columns).index(name) for name in ("level", "room"))
    for first in range(archive.table.count, cells, BATCH):
        ids = range(first, min(first + BATCH, cells))
        originals = [real[position] for position in rng.integers(len(real), size=len(ids))]
        features = np.frombuffer(b"".join(row.features for row, _ in originals), FEATURE)
        features = features.reshape(len(ids), -1).copy()
        features[:, level], features[:, room] = rng.integers((1, 0), (10, 24), (len(ids), 2)).T
        keys = rng.integers(2, 2**63, len(ids)).tolist()

        state.revision += 1
        state.progress.cells += len(ids)
        state.progress.frames += 100 * len(ids)
        state.rooms |= set(map(tuple, features[:, [level, room]].tolist()))
        state.progress.rooms, state.progress.level = len(state.rooms), max(state.rooms)[0]
        changes = Changes(state, is_progress_point=True)
        for cell, (row, blobs), key, place in zip(ids, originals, keys, features, strict=True):
            found_at = REAL_FRAMES + 100 * cell
            changes.cells[cell] = row._replace(id=cell, key=key, found_at=found_at, features=place.tobytes())
            changes.blobs[cell] = blobs
        with server.context.database.write() as connection:
            ArchiveStore(connection, run_id).save(changes)


def build(database: str, cells: int, name: str = "synthetic") -> Run:
    """Add the run to `database`, with no budget, so that workers can go on with it."""
    with Server(ServiceConfig(database, port=0)) as server, Client(server.url) as client:
        run = client.create_run(
            RunSettings(env="montezuma_revenge", name=name, cells="domain", frames=REAL_FRAMES)
        )
        explore(client, run.id)
        client.change_run(run.id, frames=None)
        grow(server, run.id, cells)
        return client.run(run.id)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    parser.add_argument("--cells", type=int, default=1_000_000)
    options = parser.parse_args()
    print(f"Built run {build(options.database, options.cells).id}.")
