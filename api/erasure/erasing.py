"""Erase a session or some of its events, and say what is left."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice

from pydantic import BaseModel
from sqlalchemy import Connection

from api.erasure import spools, stream
from api.erasure.tables import remove_derived
from api.hook import mailbox
from api.hook.pins import Pins
from ledger.errors import BadInput, NotFound
from ledger.progress import Progress, silent
from ledger.search.quotes import MAX_CHARACTERS, QuotingEvent, Wording, quotes_of, wording_of
from ledger.store import Database
from ledger.store.browse import lengths
from ledger.store.erase import PREFIX, Range, erase_events, ranges_of, scrub
from ledger.store.rejects import forget_rejects
from ledger.store.store import is_text
from ledger.traces.intake import store_waiting
from ledger.wiring import Wiring

MAX_QUOTES = 1000


class Erasure(BaseModel):
    session: str
    erased: int
    """How many events. Those that were erased before do not count."""
    seqs: list[Range]
    removed: dict[str, int]
    """For each table, the rows that went with the events."""
    quoted_by: list[QuotingEvent] = []
    """Events that repeat some of the erased text, and were left as they are."""
    remains: list[str] = []
    """Where else the text may still be, in words."""


def erase(
    wiring: Wiring, session: str, ranges: Collection[Range] | None = None, progress: Progress = silent
) -> Erasure:
    """Without `ranges`, the whole session. Doing it again finishes an erasure that was cut short."""
    store = wiring.store
    store_waiting(store, session)
    seqs = _chosen(session, ranges, store.session(session).events) if ranges is not None else set()
    progress("Storing what is on its way", 0, None)
    remains = stream.drain(wiring, session)
    if ranges is None:
        spools.take_in(wiring, session)
        if not (length := lengths(store.database, [session] if is_text(session) else []).get(session)):
            return _erase_unstored(wiring, session, remains)
        seqs = set(range(1, length + 1))
    wording = wording_of(store, session, seqs)
    quotes = list(islice(quotes_of(store, wording, session, seqs, progress), MAX_QUOTES + 1))
    progress("Erasing events", 0, len(seqs))
    erasure = erase_stored(wiring, session, seqs)
    progress("Rewriting the database's files", 0, None)
    erasure.remains += [*remains, *scrub(store.database), *_pinned(wording)]
    if ranges is None and any(not each.id.startswith(PREFIX) for each in store.rows(session, len(seqs))):
        erasure.remains.append("Events of the session arrived meanwhile. Stop its agent, and erase again.")
    erasure.quoted_by = quotes[:MAX_QUOTES]
    if len(quotes) > MAX_QUOTES:
        erasure.remains.append(f"More than {MAX_QUOTES:,} events quote the text; the rest are not listed.")
    if not wording.is_whole:
        erasure.remains.append(f"Quotes were sought only for the first {MAX_CHARACTERS:,} erased characters.")
    return erasure


def erase_stored(wiring: Wiring, session: str, seqs: Iterable[int]) -> Erasure:
    """The events and all that was made from them, in one transaction. The caller scrubs the files."""
    database = wiring.store.database
    with database.write() as connection:
        erased = erase_events(database, connection, session, seqs)
        removed = (
            remove_derived(database, connection, session)
            if erased
            else _rejects(database, connection, session)
        )
    if erased:
        mailbox.forget(session)
    return Erasure(
        session=session,
        erased=len(erased),
        seqs=ranges_of(erased),
        removed=removed,
        remains=spools.clear(wiring, session),
    )


def _erase_unstored(wiring: Wiring, session: str, remains: list[str]) -> Erasure:
    """A session of which no event was ever stored may still have text among the rejects, or on its way."""
    database = wiring.store.database
    with database.write() as connection:
        removed = _rejects(database, connection, session) if is_text(session) else {}
    in_spools = spools.clear(wiring, session)
    if not (removed or in_spools):
        if remains:
            raise NotFound(f"no event of session {session[:200]!r} is stored yet. {' '.join(remains)}")
        wiring.store.session(session)  # It raises the usual error.
    return Erasure(
        session=session, erased=0, seqs=[], removed=removed, remains=[*in_spools, *remains, *scrub(database)]
    )


def _rejects(database: Database, connection: Connection, session: str) -> dict[str, int]:
    """Rejects can arrive after an erasure, so even one that finds no event removes them."""
    return {"rejects": count} if (count := forget_rejects(database, connection, session)) else {}


def _chosen(session: str, ranges: Iterable[Range], length: int) -> set[int]:
    seqs, reached = set[int](), 0
    for first, last in sorted(ranges):
        if not 1 <= first <= last <= length:
            asked = first if first == last else f"{first}-{last}"
            raise BadInput(f"session {session!r} has events 1 to {length}, not {asked}; nothing was erased")
        seqs.update(range(max(first, reached + 1), last + 1))
        reached = max(reached, last)
    return seqs


def _pinned(wording: Wording) -> list[str]:
    """A pin is a person's own rule and is in force, so it is theirs to remove."""
    with suppress(BadInput):  # `pin` itself reports a damaged file.
        return [
            f"Pin {pin.id} quotes the text; `turnledger pin --remove {pin.id}` removes it."
            for pin in Pins().all()
            if wording.occurs_in(pin.text)
        ]
    return []
