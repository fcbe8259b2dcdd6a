"""Reconstruction probes, with their reviews."""

from alembic import op
from sqlalchemy import Column, LargeBinary, Text

revision = "0006"
down_revision = "0005"

Key = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "probes",
        Column("id", Key, primary_key=True),
        Column("session", Key, nullable=False, index=True),
        Column("review", Text, nullable=False),
        Column("probe", LargeBinary, nullable=False),
    )
