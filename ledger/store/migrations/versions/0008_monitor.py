"""The monitor's alerts, its place in each session, and the model runs that follow a compaction."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, Text

revision = "0008"
down_revision = "0007"

Key = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "alerts",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("session", Key, nullable=False, index=True),
        Column("kind", Text, nullable=False),
        Column("historic", Boolean, nullable=False),
        Column("created", Key, nullable=False),
        Column("delivery", Text, index=True),
        Column("attempts", BigInteger, nullable=False),
        Column("due", Key, nullable=False),
        Column("finding", LargeBinary, nullable=False),
        sqlite_autoincrement=True,  # Or the id of an erased alert would be given again, behind a reader.
    )
    op.create_index("alerts_kind", "alerts", ["kind", "historic"])
    op.create_table(
        "cursors",
        Column("id", Key, primary_key=True),
        Column("task", Text, primary_key=True),
        Column("seq", BigInteger, nullable=False),
    )
    op.create_table(
        "followups",
        Column("session", Key, primary_key=True),
        Column("compaction", BigInteger, primary_key=True, autoincrement=False),
        Column("kind", Text, primary_key=True),
        Column("state", Text, nullable=False, index=True),
        Column("created", Key, nullable=False),
        Column("seen", BigInteger, nullable=False),
        Column("due", Key, nullable=False),
        Column("at", BigInteger),
        Column("account", Text),
        Column("job", Text),
        Column("outcome", Text),
    )
