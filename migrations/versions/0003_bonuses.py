"""The saved models of learned bonuses."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0001"


def upgrade():
    run = sa.ForeignKey("runs.id", ondelete="CASCADE")
    op.create_table(
        "bonus_models",
        sa.Column("run_id", sa.Integer, run, primary_key=True, autoincrement=False),
        sa.Column("bonus", sa.Text, primary_key=True),
        sa.Column("model", sa.LargeBinary, nullable=False),
    )
