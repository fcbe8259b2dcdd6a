"""What sessions are selected and grouped by, read in bulk."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from ledger.codec import loads
from ledger.lineage import Lineage, as_text, lineage_of
from ledger.store.database import KEYS_PER_QUERY, Database
from ledger.store.rows import events, sessions
from ledger.store.sessions import Head, SessionInfo, read_about
from ledger.store.store import Store, is_text

_ROWS = select(sessions.c.id, func.coalesce(sessions.c.time, sessions.c.updated), sessions.c.about)


class Profile(NamedTuple):
    id: str
    date: str
    lineage: Lineage
    models: tuple[str, ...] = ()
    """Sorted. Empty unless they were asked for, since that reads the `config` events."""


def profiles(
    database: Database, names: Collection[str] | None = None, after: str = "", models: bool = False
) -> Iterator[Profile]:
    """Of the named sessions, or else of all whose ids follow `after`, in order."""
    waiting, after = sorted(names or (), reverse=True), after.replace("\0", "")
    while names is None or waiting:
        chosen = sessions.c.id > after if names is None else sessions.c.id.in_(waiting[-KEYS_PER_QUERY:])
        del waiting[-KEYS_PER_QUERY:]
        with database.read() as connection:
            rows = connection.execute(_ROWS.where(chosen).order_by(sessions.c.id).limit(KEYS_PER_QUERY)).all()
            used = _models(connection, [row.id for row in rows]) if models else {}
            look_up = lru_cache(partial(read_about, connection))
            page = [
                Profile(id, date, lineage_of(loads(about), look_up), tuple(sorted(used.get(id, ()))))
                for id, date, about in rows
            ]
        yield from page
        if page:
            after = page[-1].id
        elif names is None:
            return


def infos(store: Store, names: Iterable[str]) -> Iterator[SessionInfo]:
    """As `store.session` of each, with far fewer queries."""
    waiting = iter(names)
    while page := list(islice(waiting, KEYS_PER_QUERY)):
        with store.database.read() as connection:
            rows = connection.execute(select(sessions).where(sessions.c.id.in_([*filter(is_text, page)])))
            found = {row.id: Head.from_row(row).info() for row in rows}
        yield from (found.get(name) or store.session(name) for name in page)


def _models(connection: Connection, names: list[str]) -> dict[str, set[str]]:
    query = select(events.c.session, events.c.data).where(
        events.c.session.in_(names), events.c.type == "config", events.c.data.is_not(None)
    )
    used = defaultdict(set)
    for session, data in connection.execute(query.execution_options(yield_per=100)):
        if model := loads(data).get("model"):
            used[session].add(as_text(model))
    return used
