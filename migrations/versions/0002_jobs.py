"""Trainings, evaluations and their results."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def create_job_table(name, key=None, **columns):
    job = sa.ForeignKey("jobs.id", ondelete="CASCADE")
    op.create_table(
        name,
        sa.Column("job_id", sa.Integer, job, primary_key=True, autoincrement=False),
        *(
            sa.Column(column, kind, primary_key=column == key, nullable=False)
            for column, kind in columns.items()
        ),
    )


def upgrade():
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("training_id", sa.Integer, sa.ForeignKey("jobs.id", ondelete="CASCADE")),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("token", sa.Text),
        sa.Column("heard_at", sa.Double, nullable=False),
        sa.Column("lapses", sa.Integer, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    create_job_table(
        "job_demos",
        "number",
        number=sa.Integer,
        seed=sa.Integer,
        score=sa.Double,
        actions=sa.LargeBinary,
        detours=sa.LargeBinary,
        cells=sa.JSON,
    )
    create_job_table("job_points", "frames", frames=sa.BigInteger, point=sa.JSON)
    create_job_table(
        "job_checkpoints",
        frames=sa.BigInteger,
        saved_at=sa.Double,
        weights=sa.LargeBinary,
        state=sa.LargeBinary,
    )
    create_job_table(
        "job_episodes",
        "index",
        index=sa.Integer,
        seed=sa.Integer,
        score=sa.Double,
        frames=sa.Integer,
        cut_short=sa.Boolean,
        actions=sa.LargeBinary,
    )
