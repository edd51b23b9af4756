"""Keeps a PostgreSQL database to one service, even across a restart of PostgreSQL.

A starting service needs the advisory lock exclusively. From then on each of its connections holds it shared,
so no rival starts while any is alive. If all are lost a rival may get in, so a new connection first checks
that the database still names this service. Transactions themselves pay nothing.
"""

import secrets
import threading
from typing import Any

from sqlalchemy import Column, Connection, Engine, Table, Text, event, func, select

from goexplore.errors import UnavailableError
from goexplore_service.storage.tables import metadata

KEY = int.from_bytes(b"goexplor")
TAKEN_OVER = "Another service took the database over while this one was cut off from it."

holder = Table("holder", metadata, Column("id", Text, primary_key=True))


class PostgresLock:
    def __init__(self, engine: Engine, is_lost: threading.Event) -> None:
        self._engine = engine
        self._is_lost = is_lost
        self._id = secrets.token_hex(8)

    def take(self, connection: Connection) -> bool:
        return bool(connection.scalar(select(func.pg_try_advisory_lock(KEY))))

    def keep(self, connection: Connection) -> None:
        """Call it on the connection that took the lock, once the schema is up to date."""
        connection.execute(holder.delete())
        connection.execute(holder.insert(), {"id": self._id})
        connection.commit()
        connection.execute(select(func.pg_advisory_lock_shared(KEY)))
        connection.execute(select(func.pg_advisory_unlock(KEY)))
        event.listen(self._engine, "connect", self._admit)

    def _admit(self, driver_connection: Any, _: object) -> None:
        try:
            if self._is_lost.is_set():
                raise UnavailableError(TAKEN_OVER)
            if not driver_connection.execute(f"SELECT pg_try_advisory_lock_shared({KEY})").fetchone()[0]:
                raise UnavailableError("Another service is opening the database.")
            driver_connection.commit()  # so that what follows sees all that came before the lock
            if driver_connection.execute("SELECT id FROM holder").fetchall() != [(self._id,)]:
                self._is_lost.set()
                raise UnavailableError(TAKEN_OVER)
            driver_connection.commit()
        except BaseException:
            driver_connection.close()
            raise
