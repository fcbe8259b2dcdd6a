"""Append events, and read them back."""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import repeat
from operator import length_hint
from typing import Any, Self, cast

from sqlalchemy import BigInteger, Connection, Select, bindparam, func, select

from ledger.codec import Json
from ledger.context import Context, History, Log, MemoryLog, build_context
from ledger.errors import BadInput, NotFound
from ledger.events import Event
from ledger.lineage import Lineage, lineage_of
from ledger.store.append import FAILED, Receipt, Rejection, append, failure
from ledger.store.database import Database
from ledger.store.identity import Identity, identity_of
from ledger.store.log import StoredLog, to_event
from ledger.store.rejects import keep_events
from ledger.store.rows import StoredRow, events, sessions
from ledger.store.sessions import Head, SessionInfo, read_about
from ledger.store.snapshots import Snapshot, list_snapshots
from ledger.validation import Draft, validate

PAGE_ROWS = 1000
PAGE_BYTES = 16 * 1024 * 1024

_START_OF_UUID = re.compile(r"[0-9a-f]{8}[0-9a-f-]{0,27}")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
logger = logging.getLogger("turnledger")

_HEAD = select(sessions).where(sessions.c.id == bindparam("id"))


class Store:
    """Safe to share between threads. Opening one creates or upgrades its database."""

    def __init__(self, url: str) -> None:
        self.database = Database(url)
        self.on_append: list[Callable[[Receipt], None]] = []
        """Called after each commit of this process. They must be quick, since ingest waits for them."""

    def append(
        self,
        batch: Iterable[Any],
        *,
        importer: str | None = None,
        check: Callable[[Any], Draft] = validate,
        before_insert: Callable[[], None] | None = None,
        keep_failed: bool = True,
    ) -> Receipt:
        """Store a batch in one transaction. A bad event is refused alone, under its index.

        `before_insert` is called when only the database's work is left, beside which other threads can run.
        With `keep_failed`, an event that is refused through no fault of its sender goes to the rejects.
        """
        drafts, refused, failed = [], [], {}
        for index, event in enumerate(batch):
            try:
                drafts.append((index, check(event)))
            except BadInput as error:
                refused.append(Rejection(index=index, reason=str(error)))
            except Exception as error:
                logger.exception("could not check an event")
                refused.append(Rejection(index=index, reason=failure(error)))
                failed[index] = event
        receipt = append(self.database, drafts, importer, before_insert) if drafts else Receipt()
        receipt.rejected = sorted([*refused, *receipt.rejected], key=lambda rejection: rejection.index or 0)
        if keep_failed and (ours := [each for each in receipt.rejected if each.reason.startswith(FAILED)]):
            found = dict(drafts)
            sent = [
                failed.get(index) or _as_sent(found[index]) for index in (each.index or 0 for each in ours)
            ]
            keep_events(self.database, zip(sent, (each.reason for each in ours), strict=True))
        for listener in self.on_append:
            listener(receipt)
        return receipt

    @cached_property
    def identity(self) -> Identity:
        return identity_of(self.database)

    def session(self, session: str) -> SessionInfo:
        with self.database.read() as connection:
            return read_head(connection, session).info()

    def resolve(self, name: str, *, cautious: bool = False) -> str:
        """The id that is or starts with `name`. Where none does, `name`, for the caller to miss.

        With `cautious`, only 8 or more characters of a UUID are completed: a program that asks for `run-1`
        must not be given `run-10`.
        """
        if not name or not is_text(name) or (cautious and not _START_OF_UUID.fullmatch(name)):
            return name
        query = select(sessions).where(sessions.c.id >= name).order_by(sessions.c.id).limit(PAGE_ROWS)
        with self.database.read() as connection:
            if connection.execute(_HEAD, {"id": name}).first():
                return name
            rows = connection.execute(query.where(sessions.c.id < name + "\U0010ffff")).all()
        found = [Head.from_row(row) for row in rows if not cautious or _UUID.match(row.id)]
        # A subagent's id often starts with its parent's.
        ids = [head.id for head in found if "parent" not in head.about] or [head.id for head in found]
        if len(ids) > 1:
            raise NotFound(
                f"several sessions start with {name!r}, such as {ids[0]} and {ids[1]}; give more of it"
            )
        return ids[0] if ids else name

    def sessions(self, after: str = "", limit: int | None = None) -> list[SessionInfo]:
        """Sessions in the order of their ids."""
        query = select(sessions).where(sessions.c.id > after.replace("\0", "")).order_by(sessions.c.id)
        with self.database.read() as connection:
            return [Head.from_row(row).info() for row in connection.execute(query.limit(limit))]

    def lineage(self, info: SessionInfo) -> Lineage:
        def look_up(session: str) -> Json | None:
            with self.database.read() as connection:
                return read_about(connection, session)

        return lineage_of(vars(info), look_up)

    def session_ids(self) -> list[str]:
        with self.database.read() as connection:
            return list(connection.scalars(select(sessions.c.id).order_by(sessions.c.id)))

    def rows(
        self, session: str, after: int = 0, limit: int | None = None, types: Collection[str] = ()
    ) -> Iterator[StoredRow]:
        """The stored rows after a seq. It reads a bounded page at a time and holds no connection between."""
        last = self.session(session).events
        wanted = last if limit is None else limit
        while wanted > 0 and (page := self.page(session, after, min(wanted, PAGE_ROWS), types)):
            yield from page
            after, wanted = page[-1].seq, wanted - len(page)
            if after >= last:
                return

    def page(
        self, session: str, after: int, limit: int, types: Collection[str] = (), max_bytes: int = PAGE_BYTES
    ) -> list[StoredRow]:
        """Up to `limit` rows after a seq. It ends early with the row that takes it past `max_bytes`."""
        query = _page_query(filtered=bool(types), sized=not self.database.file)
        values = {"session": session, "after": after, "limit": limit, "types": [*types], "bytes": max_bytes}
        rows, total = [], 0
        with self.database.read() as connection, connection.execute(query, values) as result:
            # The driver's own cursor, and no Python constructor: either would cost half as much again.
            for row in map(tuple.__new__, repeat(StoredRow), cast(Iterable[Any], result.cursor)):
                rows.append(row)
                total += length_hint(row.data)
                if total > max_bytes:
                    break
        return rows

    def events(
        self, session: str, after: int = 0, limit: int | None = None, types: Collection[str] = ()
    ) -> Iterator[Event]:
        for _, seq, id, type, time, _, _, received, _, _, _, data in self.rows(session, after, limit, types):
            yield to_event(session, seq, id, type, data, time, received)

    def export(self, session: str) -> Iterator[bytes]:
        """JSON Lines that `import` reads back."""
        return (row.exported() for row in self.rows(session))

    @contextmanager
    def log(self, session: str) -> Iterator[Log]:
        """The session as it stands now, read on demand and from the nearest snapshot."""
        with self.database.read() as connection:
            yield StoredLog(connection, read_head(connection, session))

    def load(self, session: str) -> MemoryLog:
        """The whole session in memory, for work that reads all of it."""
        with self.log(session) as stored:
            gaps = stored.gaps
        log = MemoryLog(self.events(session), gaps)
        log.lineage = self.lineage(self.session(session))
        return log

    def context(self, session: str, at: int | None = None, history: History = "compacted") -> Context:
        with self.log(session) as log:
            return build_context(log, at, history)

    def snapshots(self, session: str, after: int = 0, limit: int | None = None) -> list[Snapshot]:
        with self.database.read() as connection:
            return list_snapshots(connection, read_head(connection, session).id, after, limit)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _as_sent(draft: Draft) -> Json:
    return {name: value for name, value in zip(Draft._fields[:7], draft, strict=False) if value is not None}


@cache
def _page_query(*, filtered: bool, sized: bool) -> Select[Any]:
    where = [events.c.session == bindparam("session"), events.c.seq > bindparam("after")]
    if filtered:
        where.append(events.c.type.in_(bindparam("types", expanding=True)))
    query = select(events).where(*where).order_by(events.c.seq).limit(bindparam("limit", type_=BigInteger))
    if not sized:
        return query
    # SQLite reads row by row. PostgreSQL sends them all, and a thousand events could be 64 GB.
    before = func.sum(func.length(events.c.data)).over(order_by=events.c.seq, rows=(None, -1))
    sizes = query.with_only_columns(events.c.seq, before.label("before")).subquery()
    within = func.coalesce(sizes.c.before, 0) <= bindparam("bytes", type_=BigInteger)
    return query.where(events.c.seq <= select(func.max(sizes.c.seq)).where(within).scalar_subquery())


def read_head(connection: Connection, session: str) -> Head:
    row = connection.execute(_HEAD, {"id": session}).first() if is_text(session) else None
    if row is None:
        raise NotFound(f"there is no session {session[:200]!r}; `turnledger sessions` lists them")
    return Head.from_row(row)


def is_text(name: str) -> bool:
    """Whether a database can be asked for this name. No session has one that it cannot."""
    return not any(char == "\0" or "\ud800" <= char <= "\udfff" for char in name)
