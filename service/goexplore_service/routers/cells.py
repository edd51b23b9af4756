"""Cells and what is stored with them."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import APIRouter, Query, Response

from goexplore.compression import Compressor
from goexplore.errors import ConflictError, NotFoundError
from goexplore.models import Cell, CellPage, CellQuery, Trajectory
from goexplore.pictures import Picture
from goexplore.protocol import Route, Start
from goexplore_service.archive import listing
from goexplore_service.archive.routes import stored_route
from goexplore_service.archive.trajectories import route_to
from goexplore_service.bodies import wire_response, wire_schema
from goexplore_service.context import Id, Service
from goexplore_service.images import to_png
from goexplore_service.responses import PNG, file_schema
from goexplore_service.simulation.playback import draw_view, read_memory
from goexplore_service.simulation.stage import Stage, render_cell, snapshot_cell
from goexplore_service.storage.archive import ArchiveStore

T = TypeVar("T")

router = APIRouter(prefix="/runs/{run_id}/cells", tags=["cells"])


def _at_cell(service: Service, run_id: int, cell_id: int, task: Callable[[Stage, Start], T]) -> T:
    archive = service.runs.archive(run_id)
    (cell,) = archive.starts([archive.check_cell(cell_id)], with_frames=True)
    return service.simulators.call(task, Stage.of(archive.run, archive.root), cell)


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


@router.get("/{cell_id}/frame.png", **file_schema(PNG))
def get_frame(service: Service, run_id: Id, cell_id: Id) -> Response:
    # From the database alone, so that a list of runs does not load all their archives.
    run = service.runs.record(run_id)
    with service.database.read() as connection:
        store = ArchiveStore(connection, run_id)
        root, found = store.root(), store.cells([cell_id])
        if not found:
            raise NotFoundError(f"The run {run.name!r} has no cell {cell_id}.")
        row, blobs = found[cell_id]
        segments = {} if blobs.frame or blobs.snapshot else store.ancestry([row.segment])
    if blobs.frame is None:
        step_bytes = run.definition.traits.actions.step_bytes
        route = route_to(segments, row.segment, row.length, step_bytes) if segments else None
        cell = Start(row.id, row.key, row.score, row.length, row.segment, [], blobs.snapshot, route)
        frame = service.simulators.call(render_cell, Stage.of(run, root), cell)
    else:
        frame = Compressor(root.frame, "frame").unpack(blobs.frame)
    return Response(to_png(Picture.from_bytes(frame)), media_type=PNG)


@router.get("/{cell_id}/view.png", **file_schema(PNG))
def get_view(service: Service, run_id: Id, cell_id: Id) -> Response:
    """What the representation keeps of the frame. The answer is 204 if its key is not a picture."""
    png = _at_cell(service, run_id, cell_id, draw_view)
    return Response(status_code=204) if png is None else Response(png, media_type=PNG)


@router.get("/{cell_id}/memory")
def get_memory(service: Service, run_id: Id, cell_id: Id) -> list[int]:
    """The console's bytes of memory, for Atari."""
    return list(_at_cell(service, run_id, cell_id, read_memory))


@router.get("/{cell_id}/snapshot", **file_schema("application/octet-stream"))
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
