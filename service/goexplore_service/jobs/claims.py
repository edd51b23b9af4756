"""What workers do with jobs: claim one, report on it, and give it up."""

import secrets
import time

import numpy as np
from pydantic import ValidationError

from goexplore.errors import ConflictError, InvalidInputError, validation_message
from goexplore.job_protocol import Claim, ClaimRequest, Heartbeat, Orders
from goexplore.jobs import DemoMap, EvaluationJob, Job, TrainingJob, TrainingPoint
from goexplore_service.jobs.queue import JobQueue
from goexplore_service.storage.jobs import JobRecord, JobStore

MAX_LAPSES = 3
BOOTSTRAP_SAMPLES = 2000


def claim(queue: JobQueue, request: ClaimRequest) -> Claim | None:
    """The oldest job that nobody has, if the worker has its device."""
    with queue.changing() as store:
        for record in store.unfinished():
            job = record.job
            is_wanted = (
                job.settings.device in request.devices if request.job is None else request.job == job.id
            )
            # A worker that asks while it holds a job has been restarted.
            is_lost = queue.has_lapsed(record) or (job.status == "running" and job.worker == request.worker)
            if not is_wanted or not (job.status == "queued" or is_lost):
                continue
            record.lapses += is_lost
            if record.lapses < MAX_LAPSES:
                return _grant(store, record, request.worker)
            job.status, record.token = "failed", None
            job.error = (
                f"{MAX_LAPSES} workers in a row fell silent on this job; they may have run out of memory."
            )
            store.save(record)
    return None


def _grant(store: JobStore, record: JobRecord, worker: str) -> Claim:
    job = record.job
    job.status, job.worker = "running", worker
    record.token, record.heard_at = secrets.token_hex(16), time.time()
    granted = Claim(job.id, record.token)
    if isinstance(job, TrainingJob):
        checkpoint = store.checkpoint(job.id)
        granted.demos, granted.checkpoint = store.demos(job.id), checkpoint.state if checkpoint else None
        # What a lost worker did after its last checkpoint will be done again.
        frames = checkpoint.frames if checkpoint else 0
        store.drop_points(job.id, after=frames)
        _note_point(job, next(iter(store.points(job.id, after=frames - 1)), None))
    else:
        # Keeping the episodes that a lost worker finished would favour short ones.
        store.drop_episodes(job.id)
        job.played, job.cut_short = 0, 0
        granted.weights, job.policy_frames = store.weights(job.policy), store.policy(job.policy).frames
    store.save(record)
    return granted


def hear(queue: JobQueue, job_id: int, heartbeat: Heartbeat) -> Orders:
    with queue.changing() as store:
        record = store.record(job_id)
        job = record.job
        if heartbeat.token != record.token:
            raise ConflictError(f"Job {job_id} is not held by this worker.")
        record.heard_at = time.time()
        if isinstance(job, TrainingJob):
            _hear_training(store, job, heartbeat)
        else:
            _hear_evaluation(store, job, heartbeat)
        if heartbeat.checkpoint:
            record.lapses = 0
        if heartbeat.end:
            record.token = None
            _end(store, job, heartbeat)
        store.save(record)
    return _orders(job)


def _orders(job: Job) -> Orders:
    if isinstance(job, TrainingJob):
        return Orders(job.status == "cancelled", job.settings.frames, job.settings.stop_when_converged)
    return Orders(job.status == "cancelled", None, False)


def _hear_training(store: JobStore, job: TrainingJob, heartbeat: Heartbeat) -> None:
    try:
        points = [TrainingPoint.model_validate(point) for point in heartbeat.points]
        job.maps = [DemoMap.model_validate(demo_map) for demo_map in heartbeat.maps] or job.maps
    except ValidationError as error:
        raise InvalidInputError(validation_message(error.errors())) from None
    new = {point.frames: point for point in points if point.frames > job.frames}
    if new:
        store.add_points(job.id, list(new.values()))
        _note_point(job, new[max(new)])
    if heartbeat.checkpoint:
        store.save_checkpoint(job.id, heartbeat.checkpoint)
        job.policy = job.id


def _note_point(job: TrainingJob, point: TrainingPoint | None) -> None:
    job.latest = point
    for name in ("frames", "seconds", "converged", "stalled"):
        setattr(job, name, getattr(point, name) if point else TrainingJob.model_fields[name].default)


def _hear_evaluation(store: JobStore, job: EvaluationJob, heartbeat: Heartbeat) -> None:
    if not heartbeat.episodes:
        return
    missing = set(range(job.settings.episodes)) - {episode.index for episode in store.episodes(job.id)}
    new = {episode.index: episode for episode in heartbeat.episodes if episode.index in missing}
    store.add_episodes(job.id, list(new.values()))
    job.played += len(new)
    job.cut_short += sum(episode.cut_short for episode in new.values())


def _end(store: JobStore, job: Job, heartbeat: Heartbeat) -> None:
    if job.status == "cancelled":
        return
    if heartbeat.end == "failed":
        job.status, job.error = "failed", heartbeat.error
    elif heartbeat.end == "released" or heartbeat.obeyed not in (None, _orders(job)):
        job.status = "queued"
    else:
        job.status = "finished"
        if isinstance(job, EvaluationJob):
            _summarise(job, [episode.score for episode in store.episodes(job.id)])


def _summarise(job: EvaluationJob, scores: list[float]) -> None:
    if len(scores) < job.settings.episodes:
        raise InvalidInputError(
            f"Job {job.id} has only {len(scores)} of its {job.settings.episodes} episodes."
        )
    values, random = np.array(scores), np.random.default_rng(0)
    job.mean = float(values.mean())
    if len(values) > 1:
        # Scores are lumpy and skewed, so a normal interval could reach past what is possible.
        means = [random.choice(values, len(values)).mean() for _ in range(BOOTSTRAP_SAMPLES)]
        low, high = np.quantile(means, [0.025, 0.975])
        job.interval = float(low), float(high)
