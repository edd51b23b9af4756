"""The database, held by one service at a time."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, func, inspect, select
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from goexplore.errors import AlreadyServedError, InvalidInputError, UnavailableError
from goexplore_service.storage import tables
from goexplore_service.storage.engines import database_url, make_engine, public_name, token_file
from goexplore_service.storage.schema import check_schema, migrate

_ADVISORY_LOCK = int.from_bytes(b"goexplor")


class Database:
    def __init__(self, location: str) -> None:
        """Open, lock and migrate the database. One that is refused is left as it was."""
        url = database_url(location)
        self._file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.name = public_name(url) if "://" in location else location
        self.token_file = token_file(url)
        self._is_new_file = self._file is not None and not os.path.exists(self._file)
        self.engine = make_engine(url)
        # SQLite has one writer, and makes the others poll.
        self._one_writer: AbstractContextManager[object] = threading.Lock() if self._file else nullcontext()
        with ExitStack() as resources:
            resources.callback(self.engine.dispose)
            try:
                self._open(resources)
            except (DBAPIError, OSError) as error:
                raise InvalidInputError(f"Cannot use {self.name} as a database: {_cause(error)}.") from None
            self._resources = resources.pop_all()

    def _open(self, resources: ExitStack) -> None:
        with self.engine.connect() as connection:
            check_schema(connection, self.name)
        if not self._lock(resources):
            with self.engine.connect() as connection:
                is_migrated = inspect(connection).has_table(tables.service.name)
                url = connection.scalar(select(tables.service.c.url)) if is_migrated else None
            raise AlreadyServedError(self.name, url)
        if self._file:
            with closing(self.engine.raw_connection()) as driver_connection:
                driver_connection.cursor().execute("PRAGMA journal_mode = WAL")
        with self.engine.begin() as connection:
            migrate(connection)
            connection.execute(tables.service.delete())

    def _lock(self, resources: ExitStack) -> bool:
        """Both kinds of lock die with their process, so a killed service leaves none behind."""
        if self._file:
            try:
                resources.enter_context(FileLock(f"{self._file}.lock", timeout=0, thread_local=False))
            except Timeout:
                return False
            return True
        holder = resources.enter_context(
            self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        )
        return bool(holder.scalar(select(func.pg_try_advisory_lock(_ADVISORY_LOCK))))

    def announce(self, url: str) -> None:
        """Record where other commands can reach the service that holds this database."""
        with self.write() as connection:
            connection.execute(tables.service.insert(), {"url": url})

    def ping(self) -> None:
        with self.read() as connection:
            connection.execute(select(tables.service))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._reporting_outages(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. If it raises `UnavailableError`, the commit may or may not have happened."""
        with self._reporting_outages(), self._one_writer, self.engine.begin() as connection:
            yield connection

    @contextmanager
    def _reporting_outages(self) -> Iterator[None]:
        try:
            yield
        except (OperationalError, InterfaceError) as error:
            raise UnavailableError(f"The database is unavailable: {_cause(error)}.") from None
        except PoolTimeoutError:
            raise UnavailableError("The database is too busy to answer.") from None

    def close(self) -> None:
        """Let go of the database. A file that was made for nothing is removed again."""
        if self._file and self._is_new_file:
            with self.read() as connection:
                is_unused = connection.scalar(select(tables.runs.c.id).limit(1)) is None
            if is_unused:
                self.engine.dispose()
                self._file.unlink()
                self._resources.close()
                Path(f"{self._file}.lock").unlink(missing_ok=True)
                if self.token_file:
                    self.token_file.unlink(missing_ok=True)
        self._resources.close()


def _cause(error: DBAPIError | OSError) -> str:
    return str(error.orig if isinstance(error, DBAPIError) else error).splitlines()[0]
