"""Spans that wait for earlier ones, and a count of those that could not be used."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Text

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "waiting_spans",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("session", Text, nullable=False, index=True),
        Column("due", Text, nullable=False),
        Column("first", Text, nullable=False),
        Column("calls", LargeBinary, nullable=False),
    )
    op.create_table(
        "span_faults",
        Column("fault", Text, primary_key=True),
        Column("count", BigInteger, nullable=False),
        Column("latest", Text, nullable=False),
    )
