"""From a path or URL to a configured SQLAlchemy engine."""

import re
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from goexplore.errors import InvalidInputError, missing_extra

_URL_FORM = "A database URL looks like postgresql://USER:PASSWORD@HOST:PORT/NAME."
# On both ends. By default, a machine that vanishes would keep the database locked for two hours.
_KEEPALIVES = {"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}


def database_url(location: str) -> URL:
    """No refusal repeats `location`, which may hold a password."""
    if "://" in location:
        url = _parsed(location.strip())
    elif re.search(r"^\s*postgres\S*:|password\s*=", location):  # or it would become a file's name
        raise InvalidInputError(_URL_FORM)
    else:
        url = URL.create("sqlite", database=location)
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InvalidInputError("The database must be the path of a SQLite file or a postgresql:// URL.")
    return URL.create("sqlite", database=str(Path(url.database).expanduser().resolve()))


def _parsed(location: str) -> URL:
    # People paste passwords with a bare @, whose tail would be taken for the host and shown in errors.
    if parts := re.fullmatch(r"(postgres[^:]*://[^:/]*:)(.*?)(@[^@?]*(?:\?\w+=.*)?)", location):
        location = parts[1] + parts[2].replace("@", "%40") + parts[3]
    try:
        return make_url(location)
    except (ArgumentError, ValueError):
        raise InvalidInputError(_URL_FORM) from None


def public_name(url: URL) -> str:
    """The URL without its password, which may also be in its query."""
    return url.set(drivername=url.get_backend_name(), query={}).render_as_string(hide_password=True)


def token_file(url: URL) -> Path | None:
    """Where a token that the service made for itself is kept, for its next start and for other terminals."""
    return Path(f"{url.database}.token") if url.get_backend_name() == "sqlite" else None


def make_engine(url: URL) -> Engine:
    return _postgres_engine(url) if url.get_backend_name() == "postgresql" else _sqlite_engine(url)


def _postgres_engine(url: URL) -> Engine:
    options = {"connect_timeout": 10} | _KEEPALIVES
    try:
        engine = create_engine(url, pool_size=10, hide_parameters=True, connect_args=options)
    except ImportError:
        raise missing_extra("PostgreSQL", "postgres") from None

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("; ".join(f"SET tcp_{name} = {value}" for name, value in _KEEPALIVES.items()))
        # Queries go by primary key, and a scan that was planned for an empty table would outlive its growth.
        connection.execute("SET enable_seqscan = off; SET jit = off")
        connection.commit()

    return engine


def _sqlite_engine(url: URL) -> Engine:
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
