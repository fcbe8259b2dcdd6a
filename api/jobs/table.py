"""The jobs table."""

from sqlalchemy import BigInteger, Column, LargeBinary, Table, Text

from ledger.store.tables import metadata

jobs = Table(
    "jobs",
    metadata,
    # Ids sort by age.
    Column("id", Text, primary_key=True),
    Column("kind", Text),
    Column("state", Text),
    # Null for a job over several sessions, whose result may quote any of them.
    Column("session", Text),
    Column("account", Text),
    Column("created", Text),
    Column("updated", Text),
    Column("attempts", BigInteger),
    Column("lease", Text),
    Column("request", LargeBinary),
    Column("progress", LargeBinary),
    Column("result", LargeBinary),
    Column("error", LargeBinary),
)
