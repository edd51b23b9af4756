"""The schema of jobs. Every change here needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from goexplore_service.storage.tables import metadata


def _job_column() -> Column[int]:
    return Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True, autoincrement=False)


jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    # An evaluation goes when the training that made its policy is deleted.
    Column("training_id", ForeignKey("jobs.id", ondelete="CASCADE")),
    Column("status", Text, nullable=False),
    Column("token", Text),
    Column("heard_at", Double, nullable=False),
    Column("lapses", Integer, nullable=False),
    Column("details", JSON, nullable=False),
    sqlite_autoincrement=True,  # a deleted policy's id must never come to mean another
)

demos = Table(
    "job_demos",
    metadata,
    _job_column(),
    Column("number", Integer, primary_key=True),
    Column("seed", Integer, nullable=False),
    Column("score", Double, nullable=False),
    Column("actions", LargeBinary, nullable=False),
    Column("detours", LargeBinary, nullable=False),
    Column("cells", JSON, nullable=False),
)

points = Table(
    "job_points",
    metadata,
    _job_column(),
    Column("frames", BigInteger, primary_key=True),
    Column("point", JSON, nullable=False),
)

checkpoints = Table(
    "job_checkpoints",
    metadata,
    _job_column(),
    Column("frames", BigInteger, nullable=False),
    Column("saved_at", Double, nullable=False),
    Column("weights", LargeBinary, nullable=False),
    Column("state", LargeBinary, nullable=False),
)

episodes = Table(
    "job_episodes",
    metadata,
    _job_column(),
    Column("index", Integer, primary_key=True),
    Column("seed", Integer, nullable=False),
    Column("score", Double, nullable=False),
    Column("frames", Integer, nullable=False),
    Column("cut_short", Boolean, nullable=False),
    Column("actions", LargeBinary, nullable=False),
)
