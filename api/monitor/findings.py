"""The latest audit of each compaction, kept so that a page need not read events to show its findings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, select, tuple_
from sqlmodel import Field

from ledger.store import Store
from ledger.store.browse import compactions, length_of
from ledger.store.cursors import cursors
from ledger.store.erase import erased_since
from ledger.store.tables import Base, JsonBytes

PAGE_ROWS = 50


class StoredAudit(Base, table=True):
    __tablename__ = "audits"

    session: str = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    found_at: str | None = Field(default=None, index=True)
    """The compaction's time, if it has findings."""
    unsettled_at: int | None = None
    """The session's length, if new events may change the findings."""
    findings: dict[str, Any] = Field(default={}, sa_type=JsonBytes)
    """Each `AuditFinding` by its key, the worst first, with secrets masked."""
    untested: list[str] = Field(default=[], sa_type=JsonBytes)


audits = StoredAudit.__table__


def save_audits(store: Store, connection: Connection, new: Sequence[StoredAudit], read_at: str) -> None:
    """They are of one session, which was read from the moment `read_at`."""
    if new and not erased_since(connection, new[0].session, read_at):
        insert = store.database.insert(audits)
        changed = {each.name: insert.excluded[each.name] for each in audits.c if not each.primary_key}
        upsert = insert.on_conflict_do_update(index_elements=["session", "seq"], set_=changed)
        connection.execute(upsert, [each.model_dump() for each in new])


def with_findings(store: Store) -> Iterator[list[StoredAudit]]:
    """In pages, the latest first."""
    order = audits.c["found_at", "session", "seq"]
    newest = select(audits).where(audits.c.found_at.is_not(None))
    query = newest = newest.order_by(*(each.desc() for each in order)).limit(PAGE_ROWS)
    while True:
        with store.database.read() as connection:
            page = StoredAudit.fetch(connection, query)
        yield page
        if len(page) < PAGE_ROWS:
            return
        query = newest.where(tuple_(*order) < (page[-1].found_at, page[-1].session, page[-1].seq))


def coverage(store: Store) -> list[tuple[str, int, list[str] | None]]:
    """Each compaction's session and seq, and what its audit could not examine. None if it has no audit."""
    every = compactions()
    query = select(every, audits.c.untested).outerjoin(audits, _is_of(every))
    with store.database.read() as connection:
        return [(session, seq, untested) for session, seq, untested in connection.execute(query)]


def outdated(store: Store) -> dict[str, list[int]]:
    """For each session, the compactions that the monitor has passed and whose audits no longer hold.

    An erasure removes them, the first release kept none, and harm can show long after the next response.
    """
    every, found = compactions(), defaultdict[str, list[int]](list)
    passed = (cursors.c.id == every.c.session) & (cursors.c.task == "audits") & (cursors.c.seq >= every.c.seq)
    query = select(every).join(cursors, passed).outerjoin(audits, _is_of(every)).order_by(every.c.seq)
    stale = audits.c.seq.is_(None) | (audits.c.unsettled_at < length_of(audits.c.session))
    with store.database.read() as connection:
        for session, seq in connection.execute(query.where(stale)):
            found[session].append(seq)
    return found


def _is_of(compaction: Any) -> Any:
    return (audits.c.session == compaction.c.session) & (audits.c.seq == compaction.c.seq)
