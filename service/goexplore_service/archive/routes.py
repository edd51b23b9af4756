"""The actions that lead to a stored cell."""

from goexplore.protocol import Route
from goexplore_service.archive.archive import Archive
from goexplore_service.archive.trajectories import route_to
from goexplore_service.storage.records import CellRow


def stored_route(archive: Archive, cell_id: int) -> tuple[CellRow, Route]:
    with archive.lock:
        row = archive.table.row(archive.check_cell(cell_id))
    with archive.store() as store:
        segments = store.ancestry([row.segment])
    return row, route_to(segments, row.segment, row.length, archive.run.definition.traits.actions.step_bytes)
