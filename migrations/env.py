"""Applies migrations on the connection that the service hands over."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="goexplore_version")
with context.begin_transaction():
    context.run_migrations()
