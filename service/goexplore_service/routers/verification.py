"""Replay checks."""

from math import ceil
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query

from goexplore.models import Verification
from goexplore_service.archive import listing
from goexplore_service.context import Id, Service
from goexplore_service.simulation.stage import Stage
from goexplore_service.simulation.verification import verify_cells

CELLS_AT_ONCE = 5000

router = APIRouter(tags=["runs"])


@router.post("/runs/{run_id}/verify")
def verify(
    service: Service,
    run_id: Id,
    sample: Annotated[int | None, Query(ge=1, lt=2**31, description="Check this many random cells.")] = None,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    limit: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
) -> Verification:
    """Replay cells from the root, and compare their score, snapshot, frame and key with the stored ones."""
    archive = service.runs.archive(run_id)
    with archive.lock:
        ids = listing.matching(archive.table, [])[offset:][:limit]
    if sample is not None and sample < len(ids):
        ids = np.sort(np.random.default_rng().choice(ids, sample, replace=False))
    run = archive.run
    max_length = ceil(run.settings.max_episode_frames / run.definition.environment.frame_skip)
    failures: dict[int, str] = {}
    for first in range(0, len(ids), CELLS_AT_ONCE):
        batch = ids[first : first + CELLS_AT_ONCE].tolist()
        stage = Stage.of(run, archive.root)
        with archive.store() as store:
            cells = store.cells(batch)
            segments = store.ancestry({row.segment for row, _ in cells.values()})
        failures |= {cell: "it is missing from the database" for cell in batch if cell not in cells}
        failures |= service.simulators.call(verify_cells, stage, list(cells.values()), segments, max_length)
    return Verification(checked=len(ids), failed=len(failures), failures=failures)
