"""Access tokens, and the browser logins made with them."""

from alembic import op
from sqlalchemy import Column, LargeBinary, Text

revision = "0002"
down_revision = "0001"

Moment = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "tokens",
        Column("id", Text, primary_key=True),
        Column("hash", LargeBinary, nullable=False, unique=True),
        Column("name", Text, nullable=False),
        Column("scopes", Text, nullable=False),
        Column("created", Moment, nullable=False),
        Column("expires", Moment),
        Column("revoked", Moment),
    )
    op.create_table(
        "logins",
        Column("hash", LargeBinary, primary_key=True),
        Column("token", Text, nullable=False),
        Column("expires", Moment, nullable=False),
    )
