"""Keep a signature for each block of a session's events."""

from collections.abc import Iterator

from sqlalchemy import Connection, delete, func, select
from sqlmodel import Field

from ledger.search.signature import ANYTHING, signature_of
from ledger.search.text import fold, searchable
from ledger.store import Database, Store
from ledger.store.rows import StoredRow, events, sessions
from ledger.store.tables import Base

BLOCK_EVENTS = 256
BLOCK_BYTES = 64 * 1024
BLOCKS_PER_STEP = 16
MAX_INDEXED_BYTES = 8 * 1024 * 1024


class Block(Base, table=True):
    __tablename__ = "search_blocks"

    session: str = Field(primary_key=True)
    first: int = Field(primary_key=True)
    last: int
    signature: bytes


blocks = Block.__table__


def index_steps(store: Store, since: str = "") -> Iterator[int]:
    """Index the sessions that changed since a moment. Yields how many events each short step covered."""
    for session, after, end in _behind(store.database, since):
        while after < end:
            pages: list[list[StoredRow]] = []
            while (
                len(pages) < BLOCKS_PER_STEP and after < end and _size(pages) < BLOCKS_PER_STEP * BLOCK_BYTES
            ):
                page = store.page(session, after, BLOCK_EVENTS, max_bytes=BLOCK_BYTES)
                after = page[-1].seq if page else end
                pages += [page] if page else []
            if not pages or not _save(store.database, session, pages):
                break
            yield sum(map(len, pages))


def forget(connection: Connection, session: str) -> int:
    """Drop a session's signatures. Call it in the transaction that erases; they are built anew later."""
    return connection.execute(delete(blocks).where(blocks.c.session == session)).rowcount


def _behind(database: Database, since: str) -> list[tuple[str, int, int]]:
    """Each such session, where to resume, and its length. Its last block may be short, and is made again."""
    latest = select(blocks.c.first).where(blocks.c.session == sessions.c.id).order_by(blocks.c.first.desc())
    first = func.coalesce(latest.limit(1).scalar_subquery(), 1)
    last = func.coalesce(latest.with_only_columns(blocks.c.last).limit(1).scalar_subquery(), 0)
    query = select(sessions.c.id, first - 1, sessions.c.events)
    with database.read() as connection:
        rows = connection.execute(query.where(sessions.c.updated >= since, last < sessions.c.events))
        return [(session, after, end) for session, after, end in rows]


def _size(pages: list[list[StoredRow]]) -> int:
    return sum(len(row.data or b"") for page in pages for row in page)


def _signature(page: list[StoredRow]) -> bytes:
    if _size([page]) > MAX_INDEXED_BYTES:
        return ANYTHING  # Indexing takes several times the text's size in memory, so such a block is scanned.
    return signature_of("\n".join(fold(searchable(row.data)) for row in page))


def _save(database: Database, session: str, pages: list[list[StoredRow]]) -> bool:
    rows = [
        {
            "session": session,
            "first": page[0].seq,
            "last": page[-1].seq,
            "signature": _signature(page),
        }
        for page in pages
    ]
    first, last = pages[0][0].seq, pages[-1][-1].seq
    erased = select(func.count()).where(
        events.c.session == session, events.c.seq.between(first, last), events.c.salt.is_(None)
    )
    previous = select(blocks.c.last).where(blocks.c.session == session, blocks.c.first < first)
    previous = previous.order_by(blocks.c.first.desc()).limit(1)
    with database.write() as connection:
        # An erasure holds this row too. If one came since the read, these signatures must not be kept.
        connection.execute(select(sessions.c.id).where(sessions.c.id == session).with_for_update())
        if connection.scalar(erased) != sum(row.salt is None for page in pages for row in page):
            return False
        if first > 1 and connection.scalar(previous) != first - 1:
            return False  # Earlier blocks were dropped meanwhile, so the next pass starts again.
        connection.execute(delete(blocks).where(blocks.c.session == session, blocks.c.first >= first))
        connection.execute(blocks.insert(), rows)
    return True
