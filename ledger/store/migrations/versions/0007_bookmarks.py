"""Where the import of each file stopped."""

from alembic import op
from sqlalchemy import Column, LargeBinary, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "bookmarks",
        Column("key", Text, primary_key=True),
        Column("bookmark", LargeBinary, nullable=False),
        Column("reader", LargeBinary, nullable=False),
    )
