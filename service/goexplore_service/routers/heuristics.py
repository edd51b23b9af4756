"""The heuristics on offer, and what a run's heuristic makes of its cells."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query

from goexplore.heuristics import Weights
from goexplore.heuristics.sampling import normalised
from goexplore.scoring import CellWeight, HeuristicInfo, WeightPage
from goexplore_service.archive.archive import Archive
from goexplore_service.context import Id, Service

router = APIRouter(tags=["heuristics"])


@router.get("/heuristics")
def list_heuristics() -> list[HeuristicInfo]:
    """Any of these can also be mixed by name, as in `go-explore:3+rnd:1`."""
    return HeuristicInfo.all()


@router.get("/runs/{run_id}/weights")
def list_weights(
    service: Service,
    run_id: Id,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    limit: Annotated[int, Query(ge=1, le=1_000_000)] = 100_000,
    parts: bool = False,
) -> WeightPage:
    """Each cell's current chance of being chosen."""
    page = slice(offset, offset + limit)
    _, chances, terms = _weigh(service.runs.archive(run_id), page, parts)
    return WeightPage(total=len(chances), offset=offset, probabilities=chances[page].tolist(), parts=terms)


@router.get("/runs/{run_id}/cells/{cell_id}/weight")
def get_weight(service: Service, run_id: Id, cell_id: Id) -> CellWeight:
    """Why this cell: its current weight, and the terms that it is made of."""
    archive = service.runs.archive(run_id)
    weights, chances, terms = _weigh(archive, slice(archive.check_cell(cell_id), cell_id + 1), True)
    parts = {name: values[0] for name, values in terms.items()}
    return CellWeight(cell=cell_id, weight=weights[cell_id], probability=chances[cell_id], parts=parts)


def _weigh(
    archive: Archive, page: slice, with_parts: bool
) -> tuple[Weights, Weights, dict[str, list[float | None]]]:
    with archive.lock:
        cells, heuristic = archive.table.view(), archive.heuristic
        weights = np.asarray(heuristic.weights(cells), float) * cells.selectable
        chances = normalised(weights, cells)
        parts = heuristic.parts(cells) if with_parts else {}
        parts = {name: np.array(part[page], float) for name, part in parts.items()}
    finite = {
        name: np.where(np.isfinite(part), part, np.array(None)).tolist() for name, part in parts.items()
    }
    return weights, chances, finite
