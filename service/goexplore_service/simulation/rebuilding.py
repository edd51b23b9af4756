"""Replays cells from the root to make their snapshots and frames."""

from msgspec import Struct

from goexplore.returning import Returner
from goexplore_service.simulation.stage import Stage
from goexplore_service.simulation.verification import Verifier
from goexplore_service.storage.records import Blobs, CellRow, SegmentRow


class Remade(Struct):
    blobs: dict[int, Blobs]
    failures: dict[int, str]
    """Why each of the other cells is not what its actions lead to."""


def remake_cells(
    stage: Stage, rows: list[CellRow], segments: dict[int, SegmentRow], max_length: int
) -> Remade:
    blobs: dict[int, Blobs] = {}

    def keep(row: CellRow, returner: Returner) -> None:
        simulator, traits = returner.simulator, returner.simulator.traits
        blobs[row.id] = Blobs(
            returner.snapshots.pack(simulator.snapshot()) if traits.keeps_snapshots else None,
            returner.frames.pack(simulator.frame().to_bytes()) if traits.has_pictures else None,
        )

    # A shadowed cell may have no key at all, so whatever its row still holds is not compared.
    cells = [(row._replace(key_version=-1) if row.is_shadowed else row, Blobs(None, None)) for row in rows]
    failures = Verifier(stage, cells, segments, max_length, on_match=keep).run()
    return Remade({cell: made for cell, made in blobs.items() if cell not in failures}, failures)
