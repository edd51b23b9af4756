"""Runs and their archives."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def required(name, kind):
    return sa.Column(name, kind, nullable=False)


def create_run_table(name, *columns, **options):
    run = sa.ForeignKey("runs.id", ondelete="CASCADE")
    run_id = sa.Column("run_id", sa.Integer, run, primary_key=True, autoincrement=False)
    op.create_table(name, run_id, *columns, **options)


def upgrade():
    op.create_table("service", sa.Column("url", sa.Text, primary_key=True))
    op.create_table("holder", sa.Column("id", sa.Text, primary_key=True))
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        required("created_at", sa.Double),
        required("settings", sa.JSON),
        required("definition", sa.JSON),
        required("state", sa.JSON),
        sqlite_autoincrement=True,
    )
    create_run_table("roots", required("snapshot", sa.LargeBinary), required("frame", sa.LargeBinary))
    create_run_table(
        "segments",
        sa.Column("id", sa.BigInteger, primary_key=True),
        sa.Column("parent", sa.BigInteger),
        required("start", sa.Integer),
        sa.Column("seed", sa.Integer),
        required("actions", sa.LargeBinary),
        required("digest", sa.BigInteger),
        sqlite_with_rowid=False,
    )
    create_run_table(
        "cells",
        sa.Column("id", sa.Integer, primary_key=True),
        required("key", sa.BigInteger),
        required("key_version", sa.Integer),
        required("score", sa.Double),
        required("length", sa.Integer),
        required("segment", sa.BigInteger),
        required("tie_break", sa.BigInteger),
        required("found_at", sa.BigInteger),
        required("revision", sa.BigInteger),
        required("is_shadowed", sa.Boolean),
        required("is_set_aside", sa.Boolean),
        required("features", sa.LargeBinary),
        sqlite_with_rowid=False,
    )
    create_run_table(
        "cell_blobs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("snapshot", sa.LargeBinary),
        sa.Column("frame", sa.LargeBinary),
    )
    create_run_table(
        "counter_log",
        sa.Column("revision", sa.BigInteger, primary_key=True),
        required("counters", sa.LargeBinary),
    )
    create_run_table("reports", sa.Column("lease", sa.Text, primary_key=True), sqlite_with_rowid=False)
    create_run_table(
        "progress",
        sa.Column("revision", sa.BigInteger, primary_key=True),
        required("frames", sa.BigInteger),
        required("seconds", sa.Double),
        required("cells", sa.Integer),
        sa.Column("best_score", sa.Double),
        sa.Column("best_episode_score", sa.Double),
        sa.Column("rooms", sa.Integer),
        sa.Column("level", sa.Integer),
        sqlite_with_rowid=False,
    )
    create_run_table(
        "bonus_models", sa.Column("bonus", sa.Text, primary_key=True), required("model", sa.LargeBinary)
    )
