"""Find the events that hold a query's words."""

from collections.abc import Collection, Iterator
from itertools import groupby

from pydantic import BaseModel
from sqlalchemy import select

from ledger.codec import loads
from ledger.errors import BadInput
from ledger.search.index import blocks
from ledger.search.signature import hashes_of, may_hold
from ledger.search.text import Query, fold, searchable
from ledger.store import Store
from ledger.store.rows import sessions
from ledger.store.sessions import is_project, opening_of, project_of

SESSIONS_PER_READ = 200
EXCERPT_BEFORE, EXCERPT_AFTER = 60, 140

Stretch = tuple[str, int, int]
"""A session, and the seqs that a stretch of it comes after and ends at."""


class Hit(BaseModel):
    session: str
    seq: int
    type: str
    excerpt: str

    @property
    def cursor(self) -> str:
        return f"{self.session}/{self.seq}"


def search(
    store: Store,
    text: str,
    after: str = "",
    session: str | None = None,
    types: Collection[str] = (),
    *,
    project: str | None = None,
    typed: bool = False,
) -> Iterator[Hit]:
    """Hits in the order of session id and seq, from after a hit's `cursor`. It reads only as far as asked.

    `typed` keeps to what the person typed.
    """
    query, (from_session, from_seq) = Query(text), _position(after)
    only = None if session is None else store.session(session).id
    for name, seq, end in _stretches(store, hashes_of(query.words), from_session, only, project):
        seq = max(seq, from_seq) if name == from_session else seq
        while seq < end and (rows := store.page(name, seq, min(end - seq, 1000))):
            seq = rows[-1].seq
            for row in rows:
                if (types and row.type not in types) or (typed and row.type != "message"):
                    continue
                whole = searchable(row.data)
                if (place := query.find(fold(whole))) is not None and (not typed or _is_typed(row.data)):
                    yield Hit(session=name, seq=row.seq, type=row.type, excerpt=_excerpt(whole, place))


def _is_typed(message: bytes | None) -> bool:
    return opening_of(loads(message or b"{}")) is not None


def _position(cursor: str) -> tuple[str, int]:
    session, _, seq = cursor.partition("/")
    if cursor and not (seq.isdecimal() and len(seq) < 19 and "\0" not in session):
        raise BadInput("after: give the `next` of the previous page")
    return session, int(seq or 0)


def _stretches(
    store: Store, hashes: set[int], start: str, only: str | None, project: str | None
) -> Iterator[Stretch]:
    """All but the blocks that cannot hold the words."""
    query = (
        select(sessions.c.id, sessions.c.events, sessions.c.about)
        .order_by(sessions.c.id)
        .limit(SESSIONS_PER_READ)
    )
    query = query if only is None else query.where(sessions.c.id == only)
    following = sessions.c.id >= start
    while True:
        with store.database.read() as connection:
            heads = connection.execute(query.where(following)).all()
            if not heads:
                return
            theirs = select(blocks).where(blocks.c.session.between(heads[0].id, heads[-1].id))
            rows = connection.execute(
                theirs.order_by(blocks.c.session, blocks.c.first), execution_options={"yield_per": 500}
            )
            skipped = {
                name: [(row.first, row.last) for row in group if not may_hold(row.signature, hashes)]
                for name, group in groupby(rows, lambda row: row.session)
            }
        for name, length, about in heads:
            if project and not is_project(project_of(loads(about).get("labels")), project):
                continue
            seq = 0
            for first, last in [*skipped.get(name, ()), (length + 1, length)]:
                if seq < first - 1:
                    yield name, seq, first - 1
                seq = last
        following = sessions.c.id > heads[-1].id


def _excerpt(text: str, folded_place: int) -> str:
    # Folding can change a text's length, so walk to the same place in the original.
    place, step = 0, 1 << 16
    while step >= 16:
        passed = len(fold(text[place : place + step]))
        if 0 < passed <= folded_place:
            place, folded_place = place + step, folded_place - passed
        else:
            step //= 2
    start, end = max(place - EXCERPT_BEFORE, 0), place + EXCERPT_AFTER
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
