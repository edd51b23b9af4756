"""What users do with jobs: queue, list, cancel, extend and delete them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain, count

from goexplore.errors import ConflictError, InvalidInputError
from goexplore.jobs import EvaluationJob, Job, TrainingJob
from goexplore.options import MAX_NAME_LENGTH
from goexplore.training_settings import EvaluationSettings, RobustifySettings
from goexplore_service.context import Context
from goexplore_service.jobs.demos import choose_demos
from goexplore_service.storage.jobs import JobRecord, JobStore

EVALUATION_FRAMES_PER_DEMO_FRAME = 10
MIN_EVALUATION_FRAMES, MAX_EVALUATION_FRAMES = 2000, 108_000
# Workers send a heartbeat every second, so a job can lapse well before an explorer's lease would.
SILENCE_SHARE_OF_LEASE = 1 / 3
_MAY_CHANGE_ON_RESUMING = {"name", "frames", "device", "stop_when_converged"}

# Every change reads a job and writes it back, and only one service has the database.
_CHANGING = threading.Lock()


class JobQueue:
    def __init__(self, service: Context) -> None:
        self._service = service

    @contextmanager
    def reading(self) -> Iterator[JobStore]:
        with self._service.database.read() as connection:
            yield JobStore(connection)

    @contextmanager
    def changing(self) -> Iterator[JobStore]:
        with _CHANGING, self._service.database.write() as connection:
            yield JobStore(connection)

    def has_lapsed(self, record: JobRecord) -> bool:
        silence = time.time() - record.heard_at
        limit = SILENCE_SHARE_OF_LEASE * self._service.config.lease_seconds
        return record.job.status == "running" and silence > limit

    def describe(self, record: JobRecord) -> Job:
        return record.job.model_copy(update={"status": "queued"}) if self.has_lapsed(record) else record.job

    def add_training(self, asked: RobustifySettings, resume: bool) -> TrainingJob:
        settings = asked.with_preset()
        if resume:
            with self.changing() as store:
                if resumed := self._resume(store, asked, settings):
                    return resumed
        demos = choose_demos(self._service, settings)
        with self.changing() as store:
            taken = {record.job.name for record in store.records() if isinstance(record.job, TrainingJob)}
            if settings.name in taken:
                raise ConflictError(f"A policy called {settings.name!r} exists already.")
            job = TrainingJob(
                id=0,
                status="queued",
                environment=demos.environment,
                created_at=datetime.now(UTC),
                name=settings.name or _free_name(demos.described[0].run_name, taken),
                settings=settings,
                demos=demos.described,
                demo_score=max(demo.score for demo in demos.described),
            )
            store.insert(job, demos.actions)
        return job

    def _resume(
        self, store: JobStore, asked: RobustifySettings, settings: RobustifySettings
    ) -> TrainingJob | None:
        wanted = settings.model_dump(exclude=_MAY_CHANGE_ON_RESUMING)
        for record in store.records() if settings.name else store.unfinished():
            job = record.job
            if not isinstance(job, TrainingJob) or settings.name not in (None, job.name):
                continue
            stored = job.settings.model_dump()
            if difference := next((name for name in wanted if wanted[name] != stored[name]), None):
                if settings.name is None:
                    continue
                raise ConflictError(
                    f"The policy {job.name!r} differs in {difference}; give the new one another name."
                )
            changes = settings.model_dump(include=_MAY_CHANGE_ON_RESUMING & asked.model_fields_set)
            new = job.settings.model_copy(update=changes)
            is_spent = new.frames is not None and (
                new.frames <= job.frames or new.frames == job.settings.frames
            )
            if job.status != "finished" or not (is_spent or (job.converged and new.stop_when_converged)):
                _reopen(record)
            job.settings = new
            store.save(record)
            return job
        return None

    def add_evaluation(self, settings: EvaluationSettings) -> EvaluationJob:
        with self.changing() as store:
            policy = store.policy(settings.policy)
            if settings.max_frames is None:
                demos = _training(store.record(policy.job)).demos
                longest = max(demo.length - demo.detour_steps for demo in demos)
                frames = EVALUATION_FRAMES_PER_DEMO_FRAME * longest * policy.environment.frame_skip
                frames = min(max(frames, MIN_EVALUATION_FRAMES), MAX_EVALUATION_FRAMES)
                settings = settings.model_copy(update={"max_frames": frames})
            job = EvaluationJob(
                id=0,
                status="queued",
                environment=policy.environment,
                created_at=datetime.now(UTC),
                settings=settings,
                policy=policy.id,
                policy_name=policy.name,
            )
            store.insert(job)
        return job

    def cancel(self, job_id: int) -> Job:
        with self.changing() as store:
            record = store.record(job_id)
            if record.job.status in ("finished", "failed"):
                raise ConflictError(f"Job {job_id} has already {record.job.status}.")
            record.job.status = "cancelled"
            store.save(record)
        return record.job

    def extend(self, job_id: int, frames: int | None) -> TrainingJob:
        with self.changing() as store:
            record = store.record(job_id)
            job = _training(record)
            if frames is None and job.status == "finished":
                raise InvalidInputError(f"Job {job_id} has finished, so it needs a new budget of frames.")
            if frames is not None:
                if frames <= job.frames:
                    raise InvalidInputError(
                        f"Job {job_id} has already used {job.frames:,} frames; give it more."
                    )
                stop = job.settings.stop_when_converged and not job.converged
                job.settings = job.settings.model_copy(update={"frames": frames, "stop_when_converged": stop})
            _reopen(record)
            store.save(record)
        return job

    def delete(self, job_id: int) -> None:
        with self.changing() as store:
            store.delete(store.record(job_id).job.id)


def _training(record: JobRecord) -> TrainingJob:
    if not isinstance(record.job, TrainingJob):
        raise InvalidInputError(f"Job {record.job.id} is an evaluation, not a training.")
    return record.job


def _reopen(record: JobRecord) -> None:
    if record.job.status != "running":
        # A worker that has not yet let go of a cancelled job simply carries on.
        record.job.status = "running" if record.token else "queued"
        record.job.error, record.lapses = None, 0


def _free_name(run_name: str, taken: set[str]) -> str:
    suffixes = chain(["-policy"], (f"-policy{number}" for number in count(2)))
    names = (run_name[: MAX_NAME_LENGTH - len(suffix)] + suffix for suffix in suffixes)
    return next(name for name in names if name not in taken)
