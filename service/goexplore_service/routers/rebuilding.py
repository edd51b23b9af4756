"""Making snapshots anew from actions."""

from typing import Annotated

from fastapi import APIRouter, Query

from goexplore.models import Verification
from goexplore_service.context import Id, Service
from goexplore_service.rebuilding import adopt_emulator, rebuild_cells

MAX_CELLS = 5000

router = APIRouter(tags=["runs"])


@router.post("/runs/{run_id}/emulator", status_code=204)
def change_emulator(service: Service, run_id: Id) -> None:
    """Move the run to the service's emulator, if it has another. Its cells lose their snapshots."""
    adopt_emulator(service, run_id)


@router.post("/runs/{run_id}/rebuild")
def rebuild(
    service: Service,
    run_id: Id,
    first: Annotated[int, Query(ge=0, lt=2**31, description="The first cell's id.")] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_CELLS)] = MAX_CELLS,
) -> Verification:
    """Replay cells and store their snapshots and frames. One that replays differently is set aside."""
    return rebuild_cells(service, run_id, first, limit)
