"""The ledger's identity, and the counters of producers that no longer fit in their session's row."""

import os
from hashlib import sha256

from alembic import context, op
from sqlalchemy import BigInteger, Boolean, Column, Text, text

revision = "0010"
down_revision = "0009"

Name = Text().with_variant(Text(collation="C"), "postgresql")

OLDEST = """
SELECT created, events.hash FROM sessions JOIN events ON events.session = sessions.id AND events.seq = 1
ORDER BY sessions.created, sessions.id LIMIT 1
"""


def upgrade() -> None:
    identity = op.create_table(
        "identity",
        Column("id", Text, primary_key=True),
        Column("upgraded", Boolean, nullable=False),
        Column("probed", Text),
    )
    # From the oldest event, so that a backup which is upgraded later is still the same ledger.
    oldest = op.get_bind().execute(text(OLDEST)).first()
    seed = oldest.created.encode() + oldest.hash if oldest else os.urandom(32)
    op.bulk_insert(
        identity, [{"id": sha256(seed).hexdigest()[:16], "upgraded": context.config.attributes["existed"]}]
    )
    op.create_table(
        "producers",
        Column("session", Name, primary_key=True),
        Column("producer", Name, primary_key=True),
        Column("highest", BigInteger, nullable=False),
    )
