"""The spans that wait for earlier ones, and a count of those that could not be used."""

from collections.abc import Mapping

from sqlalchemy import func, select
from sqlmodel import Field

from ledger.clock import now
from ledger.store import Database
from ledger.store.tables import SERIAL, Base


class WaitingRow(Base, table=True):
    """Some calls of one session. They repeat each other's messages, so together they pack small."""

    __tablename__ = "waiting_spans"

    id: int = Field(primary_key=True, sa_type=SERIAL)
    session: str = Field(index=True)
    due: str
    """When they are stored even if no earlier span has come."""
    first: str
    """When the earliest of them started."""
    calls: bytes
    """JSON Lines of `model_call` events, packed with zstd."""


class SpanFault(Base, table=True):
    __tablename__ = "span_faults"

    fault: str = Field(primary_key=True)
    """The source of spans without content, or how spans were truncated."""
    count: int
    latest: str


waiting, faults = WaitingRow.__table__, SpanFault.__table__


def count_faults(database: Database, counts: Mapping[str, int]) -> None:
    insert = database.insert(faults)
    totals = {"count": faults.c["count"] + insert.excluded["count"], "latest": insert.excluded.latest}
    with database.write() as connection:
        connection.execute(
            insert.on_conflict_do_update(index_elements=["fault"], set_=totals),
            [{"fault": fault, "count": count, "latest": now()} for fault, count in sorted(counts.items())],
        )


def list_faults(database: Database, since: str) -> list[SpanFault]:
    with database.read() as connection:
        return SpanFault.fetch(connection, select(faults).where(faults.c.latest >= since))


def waiting_sessions(database: Database, due: str | None = None) -> list[str]:
    """Those with spans that wait or, with `due`, that were to be stored by then."""
    query = select(waiting.c.session).group_by(waiting.c.session).order_by(func.min(waiting.c.id))
    with database.read() as connection:
        return list(connection.scalars(query.where(waiting.c.due <= due) if due else query))
