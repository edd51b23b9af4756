"""The schema of runs and their archives. Every change here needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()


def run_column() -> Column[int]:
    """The first primary-key column of a table whose rows go when their run is deleted."""
    return Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True, autoincrement=False)


service = Table("service", metadata, Column("url", Text, primary_key=True))

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("definition", JSON, nullable=False),
    Column("state", JSON, nullable=False),
    sqlite_autoincrement=True,  # a worker of a deleted run must never meet a new run under its id
)

roots = Table(
    "roots",
    metadata,
    run_column(),
    Column("snapshot", LargeBinary, nullable=False),
    Column("frame", LargeBinary, nullable=False),
)

segments = Table(
    "segments",
    metadata,
    run_column(),
    Column("id", BigInteger, primary_key=True),
    Column("parent", BigInteger),
    Column("start", Integer, nullable=False),
    Column("seed", Integer),
    Column("actions", LargeBinary, nullable=False),
    Column("digest", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# Cells are sorted and filtered in memory, so they need no index but their id.
cells = Table(
    "cells",
    metadata,
    run_column(),
    Column("id", Integer, primary_key=True),
    Column("key", BigInteger, nullable=False),
    Column("key_version", Integer, nullable=False),
    Column("score", Double, nullable=False),
    Column("length", Integer, nullable=False),
    Column("segment", BigInteger, nullable=False),
    Column("tie_break", BigInteger, nullable=False),
    Column("found_at", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("is_shadowed", Boolean, nullable=False),
    Column("is_set_aside", Boolean, nullable=False),
    Column("features", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

# Apart from `cells`, so that a restart does not read them.
cell_blobs = Table(
    "cell_blobs",
    metadata,
    run_column(),
    Column("id", Integer, primary_key=True),
    Column("snapshot", LargeBinary),
    Column("frame", LargeBinary),
)

# A report touches hundreds of counters; one packed row is far cheaper than as many updates.
counter_log = Table(
    "counter_log",
    metadata,
    run_column(),
    Column("revision", BigInteger, primary_key=True),
    Column("counters", LargeBinary, nullable=False),
)

reports = Table(
    "reports", metadata, run_column(), Column("lease", Text, primary_key=True), sqlite_with_rowid=False
)

progress = Table(
    "progress",
    metadata,
    run_column(),
    Column("revision", BigInteger, primary_key=True),
    Column("frames", BigInteger, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("cells", Integer, nullable=False),
    Column("best_score", Double),
    Column("best_episode_score", Double),
    Column("rooms", Integer),
    Column("level", Integer),
    sqlite_with_rowid=False,
)
