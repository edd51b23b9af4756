"""Actions are the truth and snapshots a cache: this fills the cache again, also for a new emulator."""

from collections.abc import Sequence
from math import ceil

from goexplore.compression import Compressor
from goexplore.errors import ConflictError
from goexplore.models import Verification
from goexplore.protocol import ROOT_CELL, Root
from goexplore_service.archive.archive import Archive
from goexplore_service.archive.merging import Merge
from goexplore_service.archive.progress import best_cell
from goexplore_service.context import Context
from goexplore_service.simulation.creation import NewRun, define_run
from goexplore_service.simulation.rebuilding import Remade, remake_cells
from goexplore_service.simulation.stage import Stage
from goexplore_service.storage import tables
from goexplore_service.storage.records import Blobs, CellRow


def adopt_emulator(service: Context, run_id: int) -> None:
    """Give the run this service's root. It can be undone by doing the same with the old emulator."""
    archive = service.runs.archive(run_id)
    run = archive.run
    new = service.simulators.call(define_run, run.settings)
    fingerprint = new.definition.traits.fingerprint
    if (fingerprint, new.root.snapshot) == (run.definition.traits.fingerprint, archive.root.snapshot):
        return
    if service.runs.describe(run).workers:
        raise ConflictError(f"The run {run.name!r} has workers; stop them before changing its emulator.")
    if new.definition.traits.actions != run.definition.traits.actions:
        raise ConflictError(f"The run {run.name!r} was left as it is: {fingerprint} has other actions.")
    _, remade = _remake(service, archive, new.root, [best_cell(run.state)])
    for reason in remade.failures.values():
        raise ConflictError(
            f"The run {run.name!r} was left as it is: its best cell fails with {fingerprint}, as {reason}."
        )
    with archive.write_lock:
        archive.is_closed = archive.is_in_doubt = True  # it is loaded again, whether or not this commits
        _store_root(service, archive, new)
    service.runs.archive(run_id)


def _store_root(service: Context, archive: Archive, new: NewRun) -> None:
    run, root = archive.run, new.root
    definition = run.definition.model_copy(
        update={"traits": new.definition.traits, "versions": new.definition.versions}
    )
    # Every snapshot and frame is compressed against the old root.
    all_blobs = tables.cell_blobs.update().filter_by(run_id=run.id)
    root_blobs = Blobs(
        Compressor(root.snapshot, "snapshot").pack(root.snapshot),
        Compressor(root.frame, "frame").pack(root.frame),
    )
    with service.database.write() as connection:
        connection.execute(all_blobs, Blobs(None, None)._asdict())
        connection.execute(all_blobs.filter_by(id=ROOT_CELL), root_blobs._asdict())
        connection.execute(
            tables.roots.update().filter_by(run_id=run.id), {"snapshot": root.snapshot, "frame": root.frame}
        )
        connection.execute(
            tables.runs.update().filter_by(id=run.id), {"definition": definition.model_dump(mode="json")}
        )


def rebuild_cells(service: Context, run_id: int, first: int, limit: int) -> Verification:
    """Workers may go on meanwhile."""
    archive = service.runs.archive(run_id)
    ids = range(first, min(first + limit, archive.table.count))
    rows, remade = _remake(service, archive, archive.root, ids)
    with archive.write_lock:
        merge = Merge(archive.table, archive.run.state)
        # A cell that has been bettered meanwhile came with its own snapshot.
        unchanged = {row.id for row in rows if _way_to(merge.row(row.id)) == _way_to(row)}
        merge.set_aside(unchanged & remade.failures.keys())
        for cell in unchanged & remade.blobs.keys() - {ROOT_CELL}:
            merge.restore(cell, remade.blobs[cell])
        archive.amend(merge)
    return Verification(checked=len(ids), failed=len(remade.failures), failures=remade.failures)


def _way_to(row: CellRow) -> tuple[int, int]:
    return row.segment, row.length


def _remake(
    service: Context, archive: Archive, root: Root, ids: Sequence[int]
) -> tuple[list[CellRow], Remade]:
    run = archive.run
    with archive.lock:
        rows, stage = [archive.table.row(cell) for cell in ids], Stage.of(run, root)
    with archive.store() as store:
        segments = store.ancestry({row.segment for row in rows})
    max_length = ceil(run.settings.max_episode_frames / run.definition.environment.frame_skip)
    return rows, service.simulators.call(remake_cells, stage, rows, segments, max_length)
