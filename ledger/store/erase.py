"""Blank events, put that on record in their session, and get the old bytes out of the database's files."""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence

from sqlalchemy import Connection, and_, bindparam, func, select, update

from ledger.codec import loads
from ledger.errors import Unavailable
from ledger.store.append import append_within, salted
from ledger.store.database import KEYS_PER_QUERY, Database
from ledger.store.rows import events, sessions
from ledger.store.sessions import Head, lock_heads, save_heads
from ledger.store.snapshots import rebuild_snapshots
from ledger.validation import validate

READER_SECONDS = 15.0

POSTGRESQL_KEEPS = (
    "PostgreSQL keeps the old bytes in its table files until `VACUUM FULL`, "
    "and in its write-ahead log, archives and backups until those are recycled."
)
Range = tuple[int, int]
"""The first and the last seq of a run of events."""

PREFIX = "erasure-"
_START = b'{"erasure":'
_HAS_START = func.substr(events.c.data, 1, len(_START), type_=events.c.data.type) == _START
IS_RECORD = and_(events.c.id.between(PREFIX, PREFIX + "~"), events.c.type == "other", _HAS_START)
"""The records that this module wrote, which the index on ids finds quickly."""

# Records are never erased, since `verify` needs them. So only what can hold nothing else counts as one.
_RECORD = re.compile(rb'\{"erasure":\{"seqs":\[(?:\[\d{1,18},\d{1,18}\],?)*\]\}\}')
_BLANK = update(events).values(data=None, salt=None)


def erase_events(database: Database, connection: Connection, session: str, seqs: Iterable[int]) -> list[int]:
    """Erase in the caller's transaction, which then holds the session. Returns the seqs that this erased."""
    head = lock_heads(database, connection, [session])[session]
    erased = sorted(set(seqs) - _not_erasable(connection, session))
    if not erased:
        return []
    ranges = ranges_of(erased)
    connection.execute(
        _BLANK.where(events.c.session == session, events.c.seq.between(bindparam("a"), bindparam("z"))),
        [{"a": first, "z": last} for first, last in ranges],
    )
    _describe_again(database, connection, head)
    rebuild_snapshots(connection, head)
    record = {"session": session, "id": PREFIX + os.urandom(8).hex(), "type": "other"}
    draft = validate(record | {"data": {"erasure": {"seqs": ranges}}})
    append_within(database, connection, salted([(0, draft)]), None, look_up=False)
    return erased


def erased_since(connection: Connection, session: str | None, moment: str) -> bool:
    """Whether text that was read from this session, or from any, at that moment may be erased by now.

    Ask in the transaction that would store a copy of it.
    """
    records = select(events.c.seq).where(IS_RECORD, events.c.received >= moment)
    if session is None:
        changed = select(sessions.c.id).where(sessions.c.updated >= moment)
        return connection.scalar(records.where(events.c.session.in_(changed)).limit(1)) is not None
    # This waits for an erasure that is under way.
    connection.execute(select(sessions.c.id).where(sessions.c.id == session).with_for_update(read=True))
    return connection.scalar(records.where(events.c.session == session).limit(1)) is not None


def erasure_count(database: Database, session: str) -> int:
    with database.read() as connection:
        return connection.execute(
            select(func.count()).where(events.c.session == session, IS_RECORD)
        ).scalar_one()


def expired(database: Database, cutoff: str) -> Iterator[tuple[str, Sequence[int]]]:
    """Each session with the seqs of its events that were received before `cutoff` and can be erased."""
    is_due = (events.c.received < cutoff, events.c.salt.is_not(None), ~IS_RECORD)
    with database.read() as connection:
        names = connection.scalars(select(events.c.session).where(*is_due).distinct()).all()
    for session in names:
        with database.read() as connection:
            seqs = connection.scalars(select(events.c.seq).where(events.c.session == session, *is_due)).all()
        yield session, seqs


def any_erased(connection: Connection, session: str, seqs: Sequence[int]) -> bool:
    erased = select(events.c.seq).filter_by(session=session, data=None)
    return any(
        connection.scalar(erased.where(events.c.seq.in_(seqs[start : start + KEYS_PER_QUERY])))
        for start in range(0, len(seqs), KEYS_PER_QUERY)
    )


def erased_ids(database: Database, session: str) -> set[str]:
    query = select(events.c.id).where(events.c.session == session, events.c.salt.is_(None))
    with database.read() as connection:
        return set(connection.scalars(query))


def ranges_of(seqs: Collection[int]) -> list[Range]:
    ranges: list[Range] = []
    for seq in sorted(seqs):
        if ranges and ranges[-1][1] == seq - 1:
            ranges[-1] = ranges[-1][0], seq
        else:
            ranges.append((seq, seq))
    return ranges


def _not_erasable(connection: Connection, session: str) -> set[int]:
    """The records of earlier erasures, and the blank events that they cover."""
    mine = events.c.session == session
    candidates = select(*events.c["seq", "data"]).where(mine, events.c.type == "other", _HAS_START)
    records, covered = set[int](), set[int]()
    for seq, data in connection.execute(candidates).all():
        if _RECORD.fullmatch(data):
            records.add(seq)
            for first, last in loads(data)["erasure"]["seqs"]:
                covered.update(range(first, min(last + 1, seq)))
    blank = connection.scalars(select(events.c.seq).where(mine, events.c.salt.is_(None)))
    return records | covered.intersection(blank)


def _describe_again(database: Database, connection: Connection, head: Head) -> None:
    # `records_grants` is no text, and without it every call that is left would look unapproved.
    head.about = {name: value for name, value in head.about.items() if name == "records_grants"}
    query = select(events.c.data).where(events.c.session == head.id, events.c.type == "session")
    for data in connection.scalars(query.where(events.c.data.is_not(None)).order_by(events.c.seq)).all():
        head.describe(loads(data))
    messages = (
        select(events.c.data).filter_by(session=head.id, type="message").where(events.c.data.is_not(None))
    )
    for data in connection.scalars(messages.order_by(events.c.seq).limit(50)).all():
        if "opening" not in head.about:
            head.open_with(loads(data))
    save_heads(database, connection, [head])


def scrub(database: Database) -> list[str]:
    """Returns, in words, where deleted text may still be."""
    try:
        with database.read() as connection:
            if not database.file:
                # The planner's statistics hold sampled values too.
                connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM (ANALYZE)")
                return [POSTGRESQL_KEEPS]
            try:
                # `secure_delete` misses the copies that stay in a page's unused middle when its rows move.
                connection.exec_driver_sql("PRAGMA temp_store = FILE")
                with database.turn():
                    connection.exec_driver_sql("VACUUM")
                if _truncate_log(database, connection):
                    return []
            finally:
                connection.invalidate()  # Its settings must not go back to the pool.
    except Unavailable as error:
        return [f"The database's files were not rewritten ({error}). Run the same erasure again."]
    return [
        "A long read, such as a backup, keeps the old pages in the database's files. "
        "Run the same erasure again when it has ended."
    ]


def _truncate_log(database: Database, connection: Connection) -> bool:
    """In short tries, because writers wait while a try waits for readers."""
    connection.exec_driver_sql("PRAGMA busy_timeout = 500")
    deadline = time.monotonic() + READER_SECONDS
    while True:
        with database.turn():
            is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if not is_busy or time.monotonic() > deadline:
            return not is_busy
        time.sleep(0.1)
