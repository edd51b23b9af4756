"""Maps of an archive."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response

from goexplore.errors import NotFoundError
from goexplore.pictures import Picture
from goexplore_service.archive.listing import column
from goexplore_service.archive.maps import CellMap, MapQuery, map_cells
from goexplore_service.context import Id, Service
from goexplore_service.images import background, to_png
from goexplore_service.responses import PNG, file_schema

SAMPLED_FRAMES = 13
BLENDED_FRAMES = 7

router = APIRouter(prefix="/runs/{run_id}", tags=["cells"])


@router.get("/map")
def get_map(service: Service, run_id: Id, query: Annotated[MapQuery, Query()]) -> CellMap:
    """The archive as a heat map."""
    archive = service.runs.archive(run_id)
    with archive.lock:
        table = archive.table.frozen()
        weights = archive.heuristic.probabilities(table.view()) if query.colour == "weight" else None
    return map_cells(table, query, weights)


@router.get("/rooms/{room}.png", **file_schema(PNG))
def get_room(service: Service, run_id: Id, room: Id, level: int | None = None) -> Response:
    """A room without what moves in it, blended from its cells' frames. By default on its lowest level."""
    archive = service.runs.archive(run_id)
    with archive.lock:
        table = archive.table.frozen()
    ids = np.flatnonzero(column(table, "room") == room)
    if len(ids):
        levels = column(table, "level")[ids]
        ids = ids[levels == (levels.min() if level is None else level)]
    sample = ids[np.linspace(0, len(ids) - 1, min(len(ids), SAMPLED_FRAMES), dtype=int)].tolist()
    with archive.store() as store:
        stored = [blobs.frame for _, blobs in store.cells(sample).values() if blobs.frame]
    if not stored:
        raise NotFoundError(f"The run has no frame of room {room}.")
    frames = [Picture.from_bytes(archive.checker.frames.unpack(frame)) for frame in stored]
    # Some rooms are dark until the player has a torch.
    frames.sort(key=lambda frame: -np.count_nonzero(frame.pixels))
    png = to_png(background(frames[:BLENDED_FRAMES]))
    return Response(png, media_type=PNG, headers={"Cache-Control": "private, max-age=600"})
