"""Runs."""

from fastapi import APIRouter

from goexplore.models import ProgressPoint, Run, RunChanges, Worker
from goexplore.settings import RunSettings
from goexplore_service.context import Id, Service
from goexplore_service.storage.archive import ArchiveStore

router = APIRouter(prefix="/runs", tags=["runs"])


@router.get("")
def list_runs(service: Service) -> list[Run]:
    return [service.runs.describe(run) for run in service.runs.records()]


@router.post("", status_code=201)
def create_run(service: Service, settings: RunSettings, resume: bool = False) -> Run:
    """Create a run. With `resume`, one of the same name is carried on instead, if its settings agree."""
    return service.runs.describe(service.runs.create(settings, resume))


@router.get("/{run_id}")
def get_run(service: Service, run_id: Id) -> Run:
    return service.runs.describe(service.runs.record(run_id))


@router.patch("/{run_id}")
def change_run(service: Service, run_id: Id, changes: RunChanges) -> Run:
    """Pause, resume or extend a run, or change its heuristic."""
    service.runs.change(run_id, changes)
    return get_run(service, run_id)


@router.delete("/{run_id}", status_code=204)
def delete_run(service: Service, run_id: Id) -> None:
    service.runs.delete(run_id)


@router.get("/{run_id}/progress")
def get_progress(service: Service, run_id: Id) -> list[ProgressPoint]:
    """The run's history, from its start to now. Long histories are thinned."""
    run = service.runs.record(run_id)
    with service.database.read() as connection:
        points = ArchiveStore(connection, run_id).progress()
    latest = run.state.progress
    return [point for point in points if point.frames < latest.frames] + [latest]


@router.get("/{run_id}/workers")
def list_workers(service: Service, run_id: Id) -> list[Worker]:
    """The workers heard from since the service started."""
    archive = service.runs.archive(run_id)
    with archive.lock:
        return archive.book.workers()
