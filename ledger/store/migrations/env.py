"""Alembic runs this file. The caller owns the connection, its transaction and the lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
