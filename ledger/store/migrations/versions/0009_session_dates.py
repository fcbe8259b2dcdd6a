"""Each session's own date, and its first prompt."""

from alembic import op
from sqlalchemy import Column, Text, text

from ledger.codec import dumps, loads
from ledger.store.sessions import in_utc, opening_of

revision = "0009"
down_revision = "0008"

_LAST_TIME = (
    "SELECT time, received FROM events WHERE session = :id AND time IS NOT NULL ORDER BY seq DESC LIMIT 1"
)
_MESSAGES = (
    "SELECT data FROM events WHERE session = :id AND type = 'message' AND data IS NOT NULL ORDER BY seq"
)


def upgrade() -> None:
    op.add_column("sessions", Column("time", Text().with_variant(Text(collation="C"), "postgresql")))
    connection = op.get_bind()
    for id, about in connection.execute(text("SELECT id, about FROM sessions")).all():
        last = connection.execute(text(_LAST_TIME), {"id": id}).first()
        early = connection.scalars(text(f"{_MESSAGES} LIMIT 50"), {"id": id}).all()
        opening = next(filter(None, (opening_of(loads(bytes(data))) for data in early)), None)
        connection.execute(
            text("UPDATE sessions SET time = :time, about = :about WHERE id = :id"),
            {
                "id": id,
                "time": min(in_utc(last.time), last.received) if last else None,
                "about": dumps(loads(bytes(about)) | ({"opening": opening} if opening else {})),
            },
        )
