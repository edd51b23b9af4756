"""Jobs: trainings and evaluations."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from goexplore import protocol
from goexplore.job_protocol import Claim, ClaimRequest, Heartbeat, Orders
from goexplore.jobs import Episode, EvaluationJob, Extension, Job, TrainingJob, TrainingPoint
from goexplore.protocol import Route
from goexplore.training_settings import EvaluationSettings, RobustifySettings
from goexplore_service.bodies import read_body, wire_response, wire_schema
from goexplore_service.context import Id, Service
from goexplore_service.jobs import claims
from goexplore_service.jobs.queue import JobQueue

MAX_HEARTBEAT_BYTES = 512 * 2**20

router = APIRouter(prefix="/jobs", tags=["jobs"])


@router.get("")
def list_jobs(service: Service) -> list[Job]:
    queue = JobQueue(service)
    with queue.reading() as store:
        return [queue.describe(record) for record in store.records()]


@router.post("/robustify", status_code=201)
def create_training(service: Service, settings: RobustifySettings, resume: bool = False) -> TrainingJob:
    """Make demos, check them by replay, and queue their training.

    With `resume`, the job of the same name, or an unfinished one with the same settings, goes on instead.
    """
    return JobQueue(service).add_training(settings, resume)


@router.post("/evaluate", status_code=201)
def create_evaluation(service: Service, settings: EvaluationSettings) -> EvaluationJob:
    """Queue an evaluation of the weights that the policy has when a worker takes it."""
    return JobQueue(service).add_evaluation(settings)


@router.get("/{job_id}")
def get_job(service: Service, job_id: Id) -> Job:
    queue = JobQueue(service)
    with queue.reading() as store:
        return queue.describe(store.record(job_id))


@router.post("/{job_id}/cancel")
def cancel_job(service: Service, job_id: Id) -> Job:
    """Stop a job. A training keeps its checkpoint and its policy."""
    return JobQueue(service).cancel(job_id)


@router.post("/{job_id}/extend")
def extend_job(service: Service, job_id: Id, extension: Extension) -> TrainingJob:
    """Give a training a new budget, and queue it again if it had stopped."""
    return JobQueue(service).extend(job_id, extension.frames)


@router.delete("/{job_id}", status_code=204)
def delete_job(service: Service, job_id: Id) -> None:
    """A training takes its policy, and that policy's evaluations, with it."""
    JobQueue(service).delete(job_id)


@router.get("/{job_id}/metrics")
def get_metrics(
    service: Service, job_id: Id, after: Annotated[int, Query(ge=-1, lt=2**62)] = -1
) -> list[TrainingPoint]:
    """The points with more frames than `after`. Resuming drops those since the last checkpoint."""
    with JobQueue(service).reading() as store:
        return store.points(store.record(job_id).job.id, after)


@router.get("/{job_id}/episodes")
def list_episodes(service: Service, job_id: Id) -> list[Episode]:
    """An evaluation's finished episodes, in the order they were started."""
    with JobQueue(service).reading() as store:
        return store.episodes(store.record(job_id).job.id)


@router.get("/{job_id}/episodes/{index}/route", **wire_schema(Route))
def get_episode_route(service: Service, job_id: Id, index: Id) -> Response:
    """The action executed in each frame. It replays from `reset(seed)` with a frame skip of 1."""
    with JobQueue(service).reading() as store:
        return wire_response(store.episode_route(job_id, index))


@router.post("/claim", **wire_schema(Claim | None, ClaimRequest))
async def claim_job(service: Service, request: Request) -> Response:
    """Take the oldest free job. The answer is nil if there is none."""
    asked = protocol.decode(await read_body(request), ClaimRequest)
    return wire_response(await run_in_threadpool(claims.claim, JobQueue(service), asked))


@router.post("/{job_id}/heartbeat", **wire_schema(Orders, Heartbeat))
async def send_heartbeat(service: Service, job_id: Id, request: Request) -> Response:
    """Keep a claim and store its news, of at most 512 MiB. A 409 means that the job is no longer yours."""
    heartbeat = protocol.decode(await read_body(request, MAX_HEARTBEAT_BYTES), Heartbeat)
    return wire_response(await run_in_threadpool(claims.hear, JobQueue(service), job_id, heartbeat))
