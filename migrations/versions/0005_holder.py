"""Which service last took a PostgreSQL database."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade():
    op.create_table("holder", sa.Column("id", sa.Text, primary_key=True))
