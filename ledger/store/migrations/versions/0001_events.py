"""Events, sessions and snapshots, and the triggers that keep events append-only."""

from alembic import op
from sqlalchemy import BigInteger, Column, LargeBinary, Text, UniqueConstraint

revision = "0001"
down_revision = None

# Byte order on both stores, so that paging by id gives the same pages.
Name = Text().with_variant(Text(collation="C"), "postgresql")

KEPT = ("session", "seq", "id", "type", "time", "producer", "n", "received", "hash", "digest")
REFUSAL = "events are append-only"


def upgrade() -> None:
    op.create_table(
        "events",
        Column("session", Name, primary_key=True),
        Column("seq", BigInteger, primary_key=True, autoincrement=False),
        Column("id", Name, nullable=False),
        Column("type", Text, nullable=False),
        Column("time", Text),
        Column("producer", Text),
        Column("n", BigInteger),
        Column("received", Text, nullable=False),
        Column("hash", LargeBinary, nullable=False),
        Column("digest", LargeBinary, nullable=False),
        Column("salt", LargeBinary),
        Column("data", LargeBinary),
        UniqueConstraint("session", "id", name="events_id"),
    )
    op.create_table(
        "sessions",
        Column("id", Name, primary_key=True),
        Column("events", BigInteger, nullable=False),
        Column("hash", LargeBinary, nullable=False),
        Column("created", Name, nullable=False),
        Column("updated", Name, nullable=False),
        Column("importer", Text),
        Column("counts", LargeBinary, nullable=False),
        Column("producers", LargeBinary, nullable=False),
        Column("about", LargeBinary, nullable=False),
    )
    op.create_index("sessions_updated", "sessions", ["updated", "id"])
    op.create_table(
        "snapshots",
        Column("session", Name, primary_key=True),
        Column("seq", BigInteger, primary_key=True, autoincrement=False),
        Column("tokens_before", BigInteger, nullable=False),
        Column("tokens_after", BigInteger, nullable=False),
        Column("hash", LargeBinary, nullable=False),
        Column("after", LargeBinary, nullable=False),
        Column("before", LargeBinary, nullable=False),
    )
    for statement in _sqlite_triggers() if op.get_bind().dialect.name == "sqlite" else _postgresql_triggers():
        op.execute(statement)


def _is_erasure(same: str) -> str:
    unchanged = " AND ".join(f'NEW."{name}" {same} OLD."{name}"' for name in KEPT)
    return f"NEW.data IS NULL AND NEW.salt IS NULL AND {unchanged}"


def _sqlite_triggers() -> list[str]:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
    return [
        f"CREATE TRIGGER events_no_delete BEFORE DELETE ON events {refuse}",
        f"CREATE TRIGGER events_no_update BEFORE UPDATE ON events WHEN NOT ({_is_erasure('IS')}) {refuse}",
        # INSERT OR REPLACE deletes a row without firing the delete trigger.
        "CREATE TRIGGER events_no_replace BEFORE INSERT ON events WHEN "
        "EXISTS (SELECT 1 FROM events WHERE session = NEW.session AND seq = NEW.seq) OR "
        f"EXISTS (SELECT 1 FROM events WHERE session = NEW.session AND id = NEW.id) {refuse}",
    ]


def _postgresql_triggers() -> list[str]:
    refuse = "EXECUTE FUNCTION refuse_change()"
    return [
        "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$",
        f"CREATE TRIGGER events_no_delete BEFORE DELETE OR TRUNCATE ON events FOR EACH STATEMENT {refuse}",
        "CREATE TRIGGER events_no_update BEFORE UPDATE ON events FOR EACH ROW "
        f"WHEN (NOT ({_is_erasure('IS NOT DISTINCT FROM')})) {refuse}",
    ]
