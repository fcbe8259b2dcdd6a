"""What the monitor found at each compaction, and the findings that a person dismissed."""

from alembic import op
from sqlalchemy import BigInteger, Column, LargeBinary, Text

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "audits",
        Column("session", Text, primary_key=True),
        Column("seq", BigInteger, primary_key=True),
        Column("found_at", Text, index=True),
        Column("unsettled_at", BigInteger),
        Column("findings", LargeBinary, nullable=False),
        Column("untested", LargeBinary, nullable=False),
    )
    op.create_table(
        "dismissals",
        Column("session", Text, primary_key=True),
        Column("seq", BigInteger, primary_key=True),
        Column("finding", Text, primary_key=True),
    )
