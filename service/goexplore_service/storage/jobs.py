"""Queries on jobs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from msgspec import convert, to_builtins
from msgspec.structs import asdict
from pydantic import TypeAdapter
from sqlalchemy import Connection, Table, func, select

from goexplore.errors import NotFoundError
from goexplore.job_protocol import Checkpoint, DemoActions, Played
from goexplore.jobs import Episode, EvaluationJob, Job, Policy, TrainingPoint
from goexplore.protocol import Route
from goexplore_service.storage import job_tables as tables

_JOB: TypeAdapter[Job] = TypeAdapter(Job)


@dataclass
class JobRecord:
    job: Job
    token: str | None = None
    """The secret of the worker that holds the job."""
    heard_at: float = 0.0
    lapses: int = 0
    """Workers that have fallen silent on it since its last checkpoint."""


class JobStore:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def records(self, *conditions: Any) -> list[JobRecord]:
        rows = self._connection.execute(select(tables.jobs).where(*conditions).order_by(tables.jobs.c.id))
        return [
            JobRecord(
                _JOB.validate_python({**row.details, "id": row.id, "status": row.status}),
                row.token,
                row.heard_at,
                row.lapses,
            )
            for row in rows
        ]

    def unfinished(self) -> list[JobRecord]:
        return self.records(tables.jobs.c.status.in_(["queued", "running"]))

    def record(self, job_id: int) -> JobRecord:
        for record in self.records(tables.jobs.c.id == job_id):
            return record
        raise NotFoundError(f"There is no job {job_id}.")

    def insert(self, job: Job, demos: Sequence[DemoActions] = ()) -> None:
        """Store a new job, and give it its id."""
        row = _row(JobRecord(job)) | {"training_id": job.policy if isinstance(job, EvaluationJob) else None}
        job.id = self._connection.execute(tables.jobs.insert().returning(tables.jobs.c.id), row).scalar_one()
        rows = [to_builtins(demo, builtin_types=[bytes]) | {"number": n} for n, demo in enumerate(demos)]
        self._add(tables.demos, job.id, rows)

    def save(self, record: JobRecord) -> None:
        self._connection.execute(tables.jobs.update().filter_by(id=record.job.id), _row(record))

    def delete(self, job_id: int) -> None:
        self._connection.execute(tables.jobs.delete().filter_by(id=job_id))

    def demos(self, job_id: int) -> list[DemoActions]:
        query = select(tables.demos).filter_by(job_id=job_id).order_by(tables.demos.c.number)
        return [convert(row, DemoActions, from_attributes=True) for row in self._connection.execute(query)]

    def points(self, job_id: int, after: int = -1) -> list[TrainingPoint]:
        columns = tables.points.c
        query = select(columns.point).where(columns.job_id == job_id, columns.frames > after)
        return [TrainingPoint(**point) for point in self._connection.scalars(query.order_by(columns.frames))]

    def add_points(self, job_id: int, points: Sequence[TrainingPoint]) -> None:
        self._add(tables.points, job_id, [{"frames": p.frames, "point": p.model_dump()} for p in points])

    def drop_points(self, job_id: int, after: int) -> None:
        columns = tables.points.c
        self._connection.execute(
            tables.points.delete().where(columns.job_id == job_id, columns.frames > after)
        )

    def checkpoint(self, job_id: int) -> Checkpoint | None:
        row = self._connection.execute(select(tables.checkpoints).filter_by(job_id=job_id)).first()
        return Checkpoint(row.frames, row.weights, row.state) if row else None

    def save_checkpoint(self, job_id: int, checkpoint: Checkpoint) -> None:
        self._connection.execute(tables.checkpoints.delete().filter_by(job_id=job_id))
        self._add(tables.checkpoints, job_id, [asdict(checkpoint) | {"saved_at": time.time()}])

    def policies(self, *conditions: Any) -> list[Policy]:
        columns = tables.checkpoints.c
        query = select(
            columns.job_id,
            columns.frames,
            columns.saved_at,
            func.length(columns.weights),
            tables.jobs.c.details,
        ).join_from(tables.checkpoints, tables.jobs)
        rows = self._connection.execute(query.where(*conditions).order_by(columns.job_id))
        return [
            Policy(
                id=job_id,
                name=details["name"],
                job=job_id,
                environment=details["environment"],
                frames=frames,
                demo_score=details["demo_score"],
                size_bytes=size,
                updated_at=datetime.fromtimestamp(saved_at, UTC),
            )
            for job_id, frames, saved_at, size, details in rows
        ]

    def policy(self, policy_id: int) -> Policy:
        for policy in self.policies(tables.jobs.c.id == policy_id):
            return policy
        raise NotFoundError(f"There is no policy {policy_id}.")

    def weights(self, policy_id: int) -> bytes:
        query = select(tables.checkpoints.c.weights).filter_by(job_id=policy_id)
        weights: bytes | None = self._connection.scalar(query)
        if weights is None:
            raise NotFoundError(f"There is no policy {policy_id}.")
        return weights

    def episodes(self, job_id: int) -> list[Episode]:
        columns = tables.episodes.c
        query = select(*(columns[name] for name in Episode.model_fields)).filter_by(job_id=job_id)
        return [
            Episode(**row) for row in self._connection.execute(query.order_by(columns["index"])).mappings()
        ]

    def episode_route(self, job_id: int, index: int) -> Route:
        """The action of each frame. It replays from `reset(seed)` with a frame skip of 1."""
        row = self._connection.execute(select(tables.episodes).filter_by(job_id=job_id, index=index)).first()
        if row is None:
            raise NotFoundError(f"Job {job_id} has no episode {index}.")
        return Route(row.actions, row.seed)

    def add_episodes(self, job_id: int, episodes: Sequence[Played]) -> None:
        self._add(tables.episodes, job_id, [asdict(episode) for episode in episodes])

    def drop_episodes(self, job_id: int) -> None:
        self._connection.execute(tables.episodes.delete().filter_by(job_id=job_id))

    def _add(self, table: Table, job_id: int, rows: list[dict[str, Any]]) -> None:
        if rows:
            self._connection.execute(table.insert(), [row | {"job_id": job_id} for row in rows])


def _row(record: JobRecord) -> dict[str, Any]:
    return {
        "status": record.job.status,
        "token": record.token,
        "heard_at": record.heard_at,
        "lapses": record.lapses,
        "details": record.job.model_dump(mode="json", exclude={"id", "status"}),
    }
