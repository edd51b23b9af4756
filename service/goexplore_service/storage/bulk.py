"""Writes many rows in one call. SQLAlchemy's handling of each row would cost more than the database's."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Dialect, Table


def put_rows(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Add `rows`, or replace those with the same primary key. Their values are in the table's order."""
    if not rows:
        return
    statement = _statement(table, connection.dialect)
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(statement, tuple(map(list, zip(*rows, strict=True))))
    else:
        connection.exec_driver_sql(statement, list(rows))


@lru_cache
def _statement(table: Table, dialect: Dialect) -> str:
    if dialect.name == "postgresql":
        arrays = ", ".join(f"%b::{column.type.compile(dialect)}[]" for column in table.columns)
        source = f"SELECT * FROM unnest({arrays})"
    else:
        source = f"VALUES ({', '.join('?' for _ in table.columns)})"
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    keys = ", ".join(column.name for column in table.primary_key)
    changes = ", ".join(f'"{c.name}" = excluded."{c.name}"' for c in table.columns if not c.primary_key)
    return f"INSERT INTO {table.name} ({names}) {source} ON CONFLICT ({keys}) DO UPDATE SET {changes}"
