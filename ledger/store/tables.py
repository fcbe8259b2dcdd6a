"""The ledger's tables. Only `events` is the record; the rest can be derived from it."""

from sqlalchemy import BigInteger, Column, LargeBinary, MetaData, Table, Text

metadata = MetaData()

events = Table(
    "events",
    metadata,
    Column("session", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("id", Text),
    Column("type", Text),
    Column("time", Text),
    Column("producer", Text),
    Column("n", BigInteger),
    Column("received", Text),
    Column("hash", LargeBinary),
    Column("digest", LargeBinary),
    Column("salt", LargeBinary),
    # Bytes, because PostgreSQL's text and jsonb refuse NUL, and the hash covers exactly what is stored.
    Column("data", LargeBinary),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("events", BigInteger),
    Column("hash", LargeBinary),
    Column("created", Text),
    Column("updated", Text),
    Column("importer", Text),
    Column("counts", LargeBinary),
    Column("producers", LargeBinary),
    Column("about", LargeBinary),
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("session", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("tokens_before", BigInteger),
    Column("tokens_after", BigInteger),
    Column("hash", LargeBinary),
    Column("after", LargeBinary),
    Column("before", LargeBinary),
)
