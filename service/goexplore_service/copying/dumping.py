"""Writes a run's dump."""

from collections.abc import Iterator

from sqlalchemy import Column, Connection, Table, select

from goexplore.jobs import TrainingJob
from goexplore_service.copying.rows import End, Header, pack, tables_of
from goexplore_service.storage import job_tables, tables
from goexplore_service.storage.database import Database
from goexplore_service.storage.jobs import JobStore
from goexplore_service.storage.records import RunRecord
from goexplore_service.storage.schema import schema_version

_ROWS_AT_ONCE = 200
_CHUNK_BYTES = 2**20


def dump_run(database: Database, run: RunRecord) -> Iterator[bytes]:
    """The run at one moment, with the trainings that learn from it and their evaluations."""
    chunk = bytearray()
    with database.read_at_one_moment() as connection:
        chunk += pack(Header(schema_version(connection)))
        owners = [(tables.runs, run.id), *((job_tables.jobs, job) for job in _jobs_of(connection, run))]
        for owner, owner_id in owners:
            for table, column in ({owner: owner.c.id} | tables_of(owner)).items():
                for row in _rows(connection, table, column, owner_id):
                    chunk += row
                    if len(chunk) > _CHUNK_BYTES:
                        yield bytes(chunk)
                        chunk.clear()
    yield bytes(chunk + pack(End()))


def _jobs_of(connection: Connection, run: RunRecord) -> list[int]:
    ids: list[int] = []
    for record in JobStore(connection).records():
        job = record.job
        if (
            any(demo.run == run.id for demo in job.demos)
            if isinstance(job, TrainingJob)
            else job.policy in ids
        ):
            ids.append(job.id)
    return ids


def _rows(connection: Connection, table: Table, column: Column[int], owner_id: int) -> Iterator[bytes]:
    query = select(table).where(column == owner_id).order_by(*table.primary_key)
    for row in connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)):
        # A claim's token lets its holder write to the job, and a read-only token may ask for a dump.
        values = (row._asdict() | {"token": None}).values() if table is job_tables.jobs else row
        yield pack([str(table.name), *values])
