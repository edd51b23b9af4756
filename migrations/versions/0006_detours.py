"""The loops in a demo."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade():
    op.add_column("job_demos", sa.Column("detours", sa.LargeBinary))
