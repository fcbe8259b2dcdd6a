"""Small reads about sessions. None loads a whole one."""

from collections import Counter
from collections.abc import Collection, Iterator

from sqlalchemy import (
    ColumnElement,
    LargeBinary,
    ScalarSelect,
    Subquery,
    case,
    func,
    literal,
    or_,
    select,
    tuple_,
)

from ledger.codec import dumps, loads
from ledger.events import Event
from ledger.store.database import Database
from ledger.store.log import to_event
from ledger.store.rows import events, sessions, snapshots
from ledger.store.sessions import Head, SessionInfo

PAGE_ROWS = 200


def recent_sessions(database: Database, before: tuple[str, str] | None = None) -> Iterator[SessionInfo]:
    """The latest first. `before` is the `date` and `id` of the last one already seen."""
    date = func.coalesce(sessions.c.time, sessions.c.updated)
    newest = select(sessions).order_by(date.desc(), sessions.c.id.desc()).limit(PAGE_ROWS)
    while True:
        query = newest.where(tuple_(date, sessions.c.id) < before) if before else newest
        with database.read() as connection:
            rows = connection.execute(query).all()
        yield from (Head.from_row(row).info() for row in rows)
        if len(rows) < PAGE_ROWS:
            return
        before = rows[-1].time or rows[-1].updated, rows[-1].id


def offshoots(database: Database, session: str, limit: int) -> list[SessionInfo]:
    """The subagents and forks of a session, oldest first."""
    mentioned = database.contains(sessions.c.about, b'"session":' + dumps(session))
    query = select(sessions).where(mentioned).order_by(sessions.c.created, sessions.c.id).limit(limit)
    with database.read() as connection:
        found = [Head.from_row(row).info() for row in connection.execute(query)]
    return [
        info
        for info in found
        if any(link and link["session"] == session for link in (info.parent, info.forked_from))
    ]


def lengths(database: Database, names: Collection[str]) -> dict[str, int]:
    query = select(sessions.c.id, sessions.c.events).where(sessions.c.id.in_(names))
    with database.read() as connection:
        return {row.id: row.events for row in connection.execute(query)}


def length_of(session: ColumnElement[str]) -> ScalarSelect[int]:
    """For a query on another table: how many events the session in that column has."""
    return select(sessions.c.events).where(sessions.c.id == session).scalar_subquery()


def date_of(session: ColumnElement[str]) -> ScalarSelect[str]:
    """Likewise: when it was last active."""
    date = func.coalesce(sessions.c.time, sessions.c.updated)
    return select(date).where(sessions.c.id == session).scalar_subquery()


def compactions() -> Subquery:
    """For a query on another table: the `session` and `seq` of every compaction."""
    return select(snapshots.c.session, snapshots.c.seq).subquery()


def first_lengths(database: Database, limit: int) -> list[int]:
    """Of any `limit` sessions, which tells whether the ledger is small without counting a large one."""
    with database.read() as connection:
        return list(connection.scalars(select(sessions.c.events).limit(limit)))


def last_append(database: Database) -> str:
    with database.read() as connection:
        return connection.scalar(select(func.max(sessions.c.updated))) or ""


def stored_bytes(database: Database, session: str, first: int, last: int) -> int:
    query = select(func.sum(func.length(events.c.data))).filter_by(session=session)
    query = query.where(events.c.seq.between(first, last))
    with database.read() as connection:
        return connection.scalar(query) or 0


def erased_count(database: Database, session: str, types: tuple[str, ...] = ()) -> int:
    erased = select(func.count()).where(events.c.session == session, events.c.salt.is_(None))
    if types:
        erased = erased.where(events.c.type.in_(types))
    with database.read() as connection:
        return connection.execute(erased).scalar_one()


def holes(database: Database, session: str) -> Counter[int]:
    """For each seq, how many events that never arrived were due just before it."""
    with database.read() as connection:
        head = Head.from_row(connection.execute(select(sessions).filter_by(id=session)).one())
    missing = Counter[int]()
    for first, last, seq in (hole for state in head.producers.values() for hole in state[1:]):
        missing[seq + 1] += last - first + 1
    return missing


def later_results(database: Database, session: str, after: int, call_ids: Collection[str]) -> dict[str, int]:
    """The seq of the result that answers each of these calls, which are still open at `after`."""
    named = or_(*(database.contains(events.c.data, dumps(id)) for id in call_ids))
    query = select(*events.c["seq", "type", "data"]).where(events.c.session == session, events.c.seq > after)
    query = query.where(events.c.type.in_(["tool_call", "tool_result"]), named).order_by(events.c.seq)
    first_use: dict[str, tuple[int, str]] = {}
    with database.read() as connection:
        for seq, type, data in connection.execute(query.limit(PAGE_ROWS)):
            first_use.setdefault(loads(data)["call_id"], (seq, type))
    # Where a new call took the id first, the result is that call's.
    return {id: seq for id, (seq, type) in first_use.items() if type == "tool_result"}


def skim(database: Database, session: str, seqs: Collection[int], max_bytes: int) -> list[tuple[Event, int]]:
    """These events in order, each with its stored size. One above `max_bytes` comes without its data."""
    size = func.coalesce(func.length(events.c.data), 0)
    data = case((size > max_bytes, literal(b"{}", LargeBinary)), else_=events.c.data)
    query = select(*events.c["session", "seq", "id", "type"], data, *events.c["time", "received"], size)
    query = query.where(events.c.session == session, events.c.seq.in_(seqs)).order_by(events.c.seq)
    with database.read() as connection:
        return [(to_event(*row[:-1]), row[-1]) for row in connection.execute(query)]
