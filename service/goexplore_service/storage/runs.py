"""Queries on runs as a whole."""

import time

from sqlalchemy import Connection, select

from goexplore.models import RunDefinition
from goexplore.protocol import Root
from goexplore.settings import RunSettings
from goexplore_service.storage import tables
from goexplore_service.storage.records import RunRecord, RunState


def load_runs(connection: Connection, run_id: int | None = None) -> list[RunRecord]:
    query = select(tables.runs) if run_id is None else select(tables.runs).filter_by(id=run_id)
    return [
        RunRecord(
            row.id,
            row.name,
            row.created_at,
            RunSettings.model_validate(row.settings),
            RunDefinition.model_validate(row.definition),
            RunState.model_validate(row.state),
        )
        for row in connection.execute(query.order_by(tables.runs.c.id))
    ]


def insert_run(
    connection: Connection,
    name: str,
    settings: RunSettings,
    definition: RunDefinition,
    state: RunState,
    root: Root,
) -> RunRecord:
    created_at = time.time()
    row = {
        "name": name,
        "created_at": created_at,
        "settings": settings.model_dump(mode="json"),
        "definition": definition.model_dump(mode="json"),
        "state": state.model_dump(mode="json"),
    }
    run_id = connection.execute(tables.runs.insert().returning(tables.runs.c.id), row).scalar_one()
    connection.execute(
        tables.roots.insert(), {"run_id": run_id, "snapshot": root.snapshot, "frame": root.frame}
    )
    return RunRecord(run_id, name, created_at, settings, definition, state)


def await_writes(connection: Connection, run_id: int) -> None:
    """PostgreSQL may still be committing a transaction whose connection has broken."""
    connection.execute(select(tables.runs.c.id).filter_by(id=run_id).with_for_update(read=True))


def update_run(connection: Connection, run_id: int, settings: RunSettings, state: RunState) -> None:
    values = {"settings": settings.model_dump(mode="json"), "state": state.model_dump(mode="json")}
    connection.execute(tables.runs.update().filter_by(id=run_id), values)


def delete_run(connection: Connection, run_id: int) -> None:
    connection.execute(tables.runs.delete().filter_by(id=run_id))
