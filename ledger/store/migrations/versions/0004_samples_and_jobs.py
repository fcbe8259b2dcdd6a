"""Samples, spend and jobs."""

from alembic import op
from sqlalchemy import BigInteger, Column, Float, LargeBinary, Text

revision = "0004"
down_revision = "0003"

Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "samples",
        Column("session", Name, primary_key=True),
        Column("request", Name, primary_key=True),
        Column("draw", BigInteger, primary_key=True, autoincrement=False),
        Column("model", Text, nullable=False),
        Column("created", Name, nullable=False),
        Column("reply", LargeBinary, nullable=False),
    )
    op.create_table(
        "spend",
        Column("account", Name, primary_key=True),
        Column("model", Name, primary_key=True),
        Column("calls", BigInteger, nullable=False),
        Column("cost", Float, nullable=False),
    )
    op.create_table(
        "jobs",
        Column("id", Name, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("session", Name),
        Column("account", Name),
        Column("created", Name, nullable=False),
        Column("updated", Name, nullable=False),
        Column("attempts", BigInteger, nullable=False),
        Column("lease", Name),
        Column("request", LargeBinary),
        Column("progress", LargeBinary),
        Column("result", LargeBinary),
        Column("error", LargeBinary),
    )
    op.create_index("jobs_state", "jobs", ["state", "id"])
