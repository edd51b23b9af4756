"""Cells and what is stored with them."""

from io import BytesIO
from typing import Annotated

from fastapi import APIRouter, Query, Response
from PIL import Image

from goexplore.errors import ConflictError
from goexplore.models import Cell, CellPage, CellQuery, Trajectory
from goexplore.pictures import Picture
from goexplore.protocol import Route
from goexplore_service.archive import listing
from goexplore_service.archive.routes import stored_route
from goexplore_service.bodies import wire_response, wire_schema
from goexplore_service.context import Id, Service
from goexplore_service.simulation.stage import Stage, render_cell, snapshot_cell

router = APIRouter(prefix="/runs/{run_id}/cells", tags=["cells"])


def png_response(picture: Picture) -> Response:
    image = Image.fromarray(picture.pixels)
    if picture.palette is not None:
        image.putpalette(picture.palette.tobytes())
    image.save(png := BytesIO(), "PNG", compress_level=1)
    return Response(png.getvalue(), media_type="image/png")


@router.get("")
def list_cells(service: Service, run_id: Id, query: Annotated[CellQuery, Query()]) -> CellPage:
    archive = service.runs.archive(run_id)
    with archive.lock:
        table = archive.table.frozen()
    return listing.list_cells(table, query)


@router.get("/{cell_id}")
def get_cell(service: Service, run_id: Id, cell_id: Id) -> Cell:
    archive = service.runs.archive(run_id)
    with archive.lock:
        return listing.describe_cell(archive.table, archive.check_cell(cell_id))


@router.get("/{cell_id}/frame.png", response_class=Response, responses={200: {"content": {"image/png": {}}}})
def get_frame(service: Service, run_id: Id, cell_id: Id) -> Response:
    archive = service.runs.archive(run_id)
    (cell,) = archive.starts([archive.check_cell(cell_id)], with_frames=True)
    if cell.frame is None:
        frame = service.simulators.call(render_cell, Stage.of(archive.run, archive.root), cell)
    else:
        frame = archive.checker.frames.unpack(cell.frame)
    return png_response(Picture.from_bytes(frame))


@router.get(
    "/{cell_id}/snapshot",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def get_snapshot(service: Service, run_id: Id, cell_id: Id) -> Response:
    """The uncompressed snapshot: for Atari, the bytes that `ale_py.ALEState` takes."""
    archive = service.runs.archive(run_id)
    (cell,) = archive.starts([archive.check_cell(cell_id)], with_frames=False)
    if cell.snapshot is None:
        snapshot = service.simulators.call(snapshot_cell, Stage.of(archive.run, archive.root), cell)
    else:
        snapshot = archive.checker.snapshots.unpack(cell.snapshot)
    return Response(snapshot, media_type="application/octet-stream")


@router.get("/{cell_id}/route", **wire_schema(Route))
def get_route(service: Service, run_id: Id, cell_id: Id) -> Response:
    """The cell's actions as workers encode them."""
    return wire_response(stored_route(service.runs.archive(run_id), cell_id)[1])


@router.get("/{cell_id}/trajectory")
def get_trajectory(service: Service, run_id: Id, cell_id: Id) -> Trajectory:
    archive = service.runs.archive(run_id)
    row, route = stored_route(archive, cell_id)
    environment, traits = archive.run.definition.environment, archive.run.definition.traits
    is_atari = environment.family == "atari"
    seed = environment.seed if route.seed is None else route.seed
    return Trajectory(
        run=archive.run.name,
        cell=cell_id,
        env=environment.name,
        rom=environment.name if is_atari else None,
        frame_skip=environment.frame_skip,
        seed=None if is_atari else seed,
        env_options=environment.options,
        score=row.score,
        actions=[*traits.setup_actions, *traits.actions.export(route.actions)],
    )


@router.post("/{cell_id}/explore", status_code=202)
def explore_from(service: Service, run_id: Id, cell_id: Id) -> None:
    """Spend the run's next lease on this cell."""
    archive = service.runs.archive(run_id)
    with archive.lock:
        if not archive.table["selectable"][archive.check_cell(cell_id)]:
            raise ConflictError(
                f"Cell {cell_id} ends its episode or is not active, so it cannot be explored."
            )
        archive.dispatcher.requested.append(cell_id)
