"""Check that sessions' chains are as they were written."""

from collections.abc import Iterable

from pydantic import BaseModel

from ledger.store.chain import GENESIS, digest_of, link
from ledger.store.rows import StoredRow
from ledger.store.store import Store


class Break(BaseModel):
    session: str
    seq: int
    """The first event that cannot be trusted."""
    reason: str


class Verification(BaseModel):
    ok: bool = True
    sessions: int = 0
    events: int = 0
    broken: list[Break] = []


def verify(store: Store, sessions: Iterable[str]) -> Verification:
    result = Verification()
    for session in sessions:
        head = store.session(session)
        result.sessions += 1
        result.events += head.events
        if broken := _first_break(session, store.rows(session, limit=head.events), head.events, head.hash):
            result.broken.append(broken)
    result.ok = not result.broken
    return result


def _first_break(session: str, rows: Iterable[StoredRow], last: int, head_hash: str) -> Break | None:
    previous, seq = GENESIS, 0
    for seq, row in enumerate(rows, 1):
        if reason := _fault(row, seq, previous):
            return Break(session=session, seq=seq, reason=reason)
        previous = row.hash
    if seq < last:
        return Break(session=session, seq=seq + 1, reason="the event was removed")
    if previous.hex() != head_hash:
        return Break(session=session, seq=seq, reason="the chain does not end at the session's recorded head")
    return None


def _fault(row: StoredRow, seq: int, previous: bytes) -> str | None:
    if row.seq != seq:
        return "the event was removed"
    # SQLite lets a column hold any type, so a tampered one may not be bytes.
    if row.data is not None and not (
        isinstance(row.data, bytes)
        and isinstance(row.salt, bytes)
        and digest_of(row.salt, row.data) == row.digest
    ):
        return "its data was changed"
    try:
        intact = link(previous, row.envelope, row.digest) == row.hash
    except TypeError:
        intact = False
    return None if intact else "it was changed or moved"
