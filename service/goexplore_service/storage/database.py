"""The database, held by one service at a time."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, inspect, select
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from goexplore.errors import AlreadyServedError, InvalidInputError, UnavailableError
from goexplore_service.storage import job_tables, tables
from goexplore_service.storage.engines import database_url, make_engine, public_name, token_file
from goexplore_service.storage.postgres_lock import PostgresLock
from goexplore_service.storage.schema import check_schema, migrate

WATCH_SECONDS = 0.5


class Database:
    def __init__(self, location: str) -> None:
        """Open, lock and migrate the database. One that is refused is left as it was."""
        url = database_url(location)
        self._file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.name = public_name(url) if "://" in location else location
        self.token_file = token_file(url)
        self._is_new_file = self._file is not None and not os.path.exists(self._file)
        self.engine = make_engine(url)
        # In PostgreSQL a transaction costs two more round trips, and its rollback drops prepared statements.
        self._reader = (
            self.engine if self._file else self.engine.execution_options(isolation_level="AUTOCOMMIT")
        )
        self.is_lost = threading.Event()
        """Set for good once another service has had the database, which makes this one's memory stale."""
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
        postgres_lock = PostgresLock(self.engine, self.is_lost)
        with self.engine.connect() as connection:
            check_schema(connection, self.name)
            # Both kinds of lock die with their process, so a killed service leaves none behind.
            is_ours = self._lock_file(resources) if self._file else postgres_lock.take(connection)
            connection.commit()
            if not is_ours:
                is_migrated = inspect(connection).has_table(tables.service.name)
                url = connection.scalar(select(tables.service.c.url)) if is_migrated else None
                raise AlreadyServedError(self.name, url)
            if self._file:
                connection.connection.cursor().execute("PRAGMA journal_mode = WAL").close()
            with connection.begin():
                migrate(connection)
                connection.execute(tables.service.delete())
            if not self._file:
                postgres_lock.keep(connection)
                self._watch(resources)

    def _lock_file(self, resources: ExitStack) -> bool:
        try:
            resources.enter_context(FileLock(f"{self._file}.lock", timeout=0, thread_local=False))
        except Timeout:
            return False
        return True

    def _watch(self, resources: ExitStack) -> None:
        """An idle service, too, must notice that its connections are gone and take the lock again."""
        is_closing = threading.Event()

        def watch() -> None:
            while not is_closing.wait(WATCH_SECONDS):
                for _ in range(2):  # the first may only find out that the connections are dead
                    with suppress(UnavailableError):
                        self.ping()
                        break

        watcher = threading.Thread(target=watch, name="goexplore database", daemon=True)
        watcher.start()
        resources.callback(watcher.join)
        resources.callback(is_closing.set)

    def announce(self, url: str) -> None:
        """Record where other commands can reach the service that holds this database."""
        with self.write() as connection:
            connection.execute(tables.service.insert(), {"url": url})

    def ping(self) -> None:
        with self.read() as connection:
            connection.execute(select(tables.service))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Queries that need not agree with each other."""
        with self._reporting_outages(), self._reader.connect() as connection:
            yield connection

    @contextmanager
    def read_at_one_moment(self) -> Iterator[Connection]:
        """Several queries that see the same state. It holds up no writer."""
        with self._reporting_outages(), self.engine.connect() as connection:
            yield (
                connection if self._file else connection.execution_options(isolation_level="REPEATABLE READ")
            )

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
            is_unused = False
            with suppress(UnavailableError), self.read() as connection:
                ids = select(tables.runs.c.id).union_all(select(job_tables.jobs.c.id))
                is_unused = connection.scalar(ids.limit(1)) is None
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
