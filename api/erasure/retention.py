"""Erase what has passed its age."""

import threading

from sqlalchemy import delete, select

from api.erasure.erasing import erase_stored
from ledger.store.erase import IS_RECORD
from ledger.store.rejects import rejects
from ledger.store.tables import events
from ledger.wiring import Wiring


def expire(wiring: Wiring, cutoff: str, stop: threading.Event) -> int:
    """Erase the events and rejects that were received before `cutoff`, and return how many."""
    database = wiring.store.database
    is_due = (events.c.received < cutoff, events.c.salt.is_not(None), ~IS_RECORD)
    with database.write() as connection:
        count = connection.execute(delete(rejects).where(rejects.c.received < cutoff)).rowcount
    with database.read() as connection:
        sessions = connection.scalars(select(events.c.session).where(*is_due).distinct()).all()
    for session in sessions:
        if stop.is_set():
            break
        with database.read() as connection:
            seqs = connection.scalars(select(events.c.seq).where(events.c.session == session, *is_due)).all()
        count += erase_stored(wiring, session, seqs).erased
    return count
