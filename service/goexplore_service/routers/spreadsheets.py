"""Cells and progress as CSV."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from goexplore.models import ProgressPoint
from goexplore_service.archive import listing
from goexplore_service.context import Id, Service
from goexplore_service.responses import CSV, csv_response, file_schema
from goexplore_service.routers.runs import get_progress

MAX_RUNS = 500
_CELLS_AT_ONCE = 10_000

router = APIRouter(tags=["spreadsheets"])


@router.get("/runs/{run_id}/cells.csv", **file_schema(CSV))
def get_cells_csv(
    service: Service, run_id: Id, where: Annotated[list[str] | None, Query(max_length=20)] = None
) -> Response:
    """Every cell that meets the conditions, by id."""
    archive = service.runs.archive(run_id)
    with archive.lock:
        table = archive.table.frozen()
    ids = listing.matching(table, where or [])
    names = listing.column_names(table)
    columns = [listing.column(table, name) for name in names]
    batches = (ids[first : first + _CELLS_AT_ONCE] for first in range(0, len(ids), _CELLS_AT_ONCE))
    rows = (row for batch in batches for row in zip(*(c[batch].tolist() for c in columns), strict=True))
    return csv_response(f"run-{run_id}-cells", names, rows)


@router.get("/progress.csv", **file_schema(CSV))
def get_progress_csv(
    service: Service,
    run: Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Query(max_length=MAX_RUNS)],
) -> Response:
    """The histories of several runs. Text that a spreadsheet would run starts with an apostrophe."""
    described = ["group", "env", "cells", "heuristic", "seed"]
    rows = []
    for run_id in run:
        record = service.runs.record(run_id)
        labels = [record.name, *(getattr(record.settings, name) for name in described)]
        rows += [[*labels, *point.model_dump().values()] for point in get_progress(service, run_id)]
    header = ["run", "group", "env", "representation", "heuristic", "seed", *ProgressPoint.model_fields]
    return csv_response("progress", header, rows)
