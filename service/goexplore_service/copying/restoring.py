"""Stores a dump as a new run, wholly or not at all."""

import secrets
from collections.abc import Iterator
from itertools import chain, count, groupby, islice
from operator import itemgetter
from typing import IO

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, Table, select
from sqlalchemy.exc import DataError, IntegrityError

from goexplore.errors import ConflictError, GoExploreError, InvalidInputError, validation_message
from goexplore.jobs import Job, TrainingJob
from goexplore.models import RunDefinition
from goexplore.options import clean_name
from goexplore.protocol import Root
from goexplore.settings import RunSettings
from goexplore_service.context import Context
from goexplore_service.copying.checks import DumpChecker
from goexplore_service.copying.rows import Row, tables_of, unpack_rows
from goexplore_service.storage import job_tables, runs, tables
from goexplore_service.storage.jobs import JobRecord, JobStore
from goexplore_service.storage.records import RunRecord, RunState
from goexplore_service.storage.schema import schema_version

_ROWS_AT_ONCE = 200
_LATEST_TIME = 2**35
_JOB: TypeAdapter[Job] = TypeAdapter(Job)
NO_RUN = 0
"""In a demo, for a run that this database does not have."""


def restore_run(service: Context, dump: IO[bytes], name: str | None, replace: bool) -> int:
    """Returns the new run's id."""
    try:
        with service.database.write() as connection:
            restoration = _Restoration(connection, name, replace)
            run_id = restoration.store(unpack_rows(dump, schema_version(connection)))
    except GoExploreError:
        raise
    except ValidationError as error:
        raise InvalidInputError(f"The dump is damaged. {validation_message(error.errors())}") from None
    except (DataError, IntegrityError, ValueError):
        raise InvalidInputError("The dump is damaged: a row is repeated or malformed.") from None
    # Only now, so that a failure at any point leaves a whole copy.
    if restoration.replaced is not None:
        service.runs.delete(restoration.replaced)
    return run_id


class _Restoration:
    def __init__(self, connection: Connection, name: str | None, replace: bool) -> None:
        self.replaced: int | None = None
        self._connection = connection
        self._jobs = JobStore(connection)
        self._name = name
        self._replace = replace
        self._run_ids: dict[int, int] = {}
        self._job_ids: dict[int, int | None] = {}
        """Each job's id here, by its id in the dump. None if it is here already."""

    def store(self, rows: Iterator[tuple[Table, Row]]) -> int:
        first = dict(islice(rows, 2))
        if first.keys() != {tables.runs, tables.roots}:
            raise InvalidInputError("The dump does not begin with a run and its root.")
        run, checker = self._store_run(first[tables.runs], first[tables.roots])
        for table, group in groupby(rows, itemgetter(0)):
            while batch := [row for _, row in islice(group, _ROWS_AT_ONCE)]:
                for row in batch:
                    checker.check_row(table, row)
                if table is job_tables.jobs:
                    for row in batch:
                        self._store_job(row, run)
                else:
                    self._store_rows(table, batch)
        checker.check_whole(self._connection, run.id)
        return run.id

    def _store_run(self, row: Row, root_row: Row) -> tuple[RunRecord, DumpChecker]:
        name = clean_name(self._name or row["name"])
        settings = RunSettings.parse(row["settings"] | {"name": name})
        definition = RunDefinition.model_validate(row["definition"])
        state = RunState.model_validate(row["state"])
        root = Root(root_row["snapshot"], root_row["frame"])
        checker = DumpChecker(definition, state, root)
        if not 0 <= row["created_at"] <= _LATEST_TIME:
            raise InvalidInputError("The dump is damaged: its run has no valid date.")

        self.replaced = self._connection.scalar(select(tables.runs.c.id).filter_by(name=name))
        if self.replaced is not None:
            if not self._replace:
                raise ConflictError(f"A run called {name!r} exists there already; use --name or --replace.")
            self._update_run(self.replaced, name=f"{name[:100]} (replaced {secrets.token_hex(4)})")
        run = runs.insert_run(self._connection, name, settings, definition, state, root)
        self._update_run(run.id, created_at=row["created_at"])
        self._run_ids[row["id"]] = run.id
        return run, checker

    def _update_run(self, run_id: int, **values: object) -> None:
        self._connection.execute(tables.runs.update().filter_by(id=run_id), values)

    def _store_rows(self, table: Table, rows: list[Row]) -> None:
        run_column, job_column = tables_of(tables.runs).get(table), tables_of(job_tables.jobs).get(table)
        column, ids = (job_column, self._job_ids) if run_column is None else (run_column, self._run_ids)
        if column is None or any(row[column.name] not in ids for row in rows):
            raise InvalidInputError("The dump is damaged: a row belongs to no run or job in it.")
        moved = [row | {column.name: owner} for row in rows if (owner := ids[row[column.name]]) is not None]
        if moved:
            self._connection.execute(table.insert(), moved)

    def _store_job(self, row: Row, run: RunRecord) -> None:
        # The worker that holds it stays with the other service.
        status = "queued" if row["status"] == "running" else row["status"]
        job = _JOB.validate_python(row["details"] | {"id": 0, "status": status})
        self._job_ids[row["id"]] = None
        if isinstance(job, TrainingJob):
            if not self._make_room(job):
                return
            self._link_demos(job, run)
        elif policy := self._job_ids.get(job.policy):
            job.policy, job.policy_name = policy, self._jobs.policy(policy).name
            job.settings = job.settings.model_copy(update={"policy": policy})
        else:
            return
        self._jobs.insert(job)
        self._job_ids[row["id"]] = job.id
        if isinstance(job, TrainingJob) and job.policy is not None:
            job.policy = job.id
            self._jobs.save(JobRecord(job))

    def _make_room(self, job: TrainingJob) -> bool:
        """False if this very training is here and stays, as one that learns from several runs may be."""
        trainings = [record.job for record in self._jobs.records() if isinstance(record.job, TrainingJob)]
        for twin in [other for other in trainings if other.created_at == job.created_at]:
            if all(demo.run != self.replaced for demo in twin.demos):
                return False
            self._jobs.delete(twin.id)
            trainings.remove(twin)
        taken = {other.name for other in trainings}
        names = chain([job.name], (f"{job.name[:190]}-{number}" for number in count(2)))
        job.name = next(name for name in names if name not in taken)
        return True

    def _link_demos(self, job: TrainingJob, run: RunRecord) -> None:
        by_name = {other.name: other.id for other in runs.load_runs(self._connection)}
        for demo in job.demos:
            if demo.run in self._run_ids:
                demo.run_name = run.name
            demo.run = by_name.get(demo.run_name, NO_RUN)
        pairs = zip(job.settings.demos, job.demos, strict=True)
        choices = [choice.model_copy(update={"run": demo.run}) for choice, demo in pairs]
        job.settings = job.settings.model_copy(update={"demos": choices})
