"""Recognising a goexplore database and bringing it up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, inspect, text

from goexplore.errors import InvalidInputError

VERSION_TABLE = "goexplore_version"
_IN_WHEEL = Path(__file__).parents[1] / "migrations"
MIGRATIONS = _IN_WHEEL if _IN_WHEEL.exists() else Path(__file__).parents[3] / "migrations"


def schema_version(connection: Connection) -> str:
    return str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))


def check_schema(connection: Connection, name: str) -> None:
    """Refuse a database that is not empty and not one that this release knows."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return
    if VERSION_TABLE not in tables:
        raise InvalidInputError(f"{name} is not a goexplore database: it holds another program's tables.")
    known = {script.revision for script in ScriptDirectory(MIGRATIONS).walk_revisions()}
    if schema_version(connection) not in known:
        raise InvalidInputError(f"{name} was written by a newer release of goexplore; upgrade to open it.")


def migrate(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
