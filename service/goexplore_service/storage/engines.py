"""From a path or URL to a configured SQLAlchemy engine."""

from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from goexplore.errors import InvalidInputError


def database_url(location: str) -> URL:
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (ArgumentError, ValueError):
        raise InvalidInputError("The database URL is malformed.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InvalidInputError("The database must be the path of a SQLite file or a postgresql:// URL.")
    return URL.create("sqlite", database=str(Path(url.database).expanduser().resolve()))


def make_engine(url: URL) -> Engine:
    if url.get_backend_name() == "postgresql":
        try:
            return create_engine(
                url, pool_size=10, hide_parameters=True, connect_args={"connect_timeout": 10}
            )
        except ImportError:
            raise InvalidInputError("PostgreSQL needs the `postgres` extra of goexplore.") from None

    engine = create_engine(url, pool_size=10, hide_parameters=True, connect_args={"timeout": 30})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.isolation_level = None  # the driver's own transactions leave out schema changes
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")  # an acknowledged report survives a power cut

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.connection.cursor().execute("BEGIN")

    return engine
