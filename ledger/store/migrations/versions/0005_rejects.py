"""Messages from NATS that were not valid events."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "rejects",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("session", Text, index=True),
        Column("received", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("position", BigInteger),
        Column("reason", LargeBinary, nullable=False),
        Column("body", LargeBinary, nullable=False),
    )
