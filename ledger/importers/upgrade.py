"""Let a session that an earlier version of its importer began go on growing."""

from contextlib import suppress

from ledger.codec import Json
from ledger.errors import BadInput, NotFound
from ledger.store import Store


def already_told(store: Store, importer: str, events: list[Json | BadInput]) -> dict[int, str]:
    """By index, the session of each event up to the last that is stored, if another importer began it.

    That part stands as it was read then. Reading it differently now is no conflict, and an event that only
    this version finds in it would land at the session's end, out of place.
    """
    indexes: dict[str, list[tuple[int, str]]] = {}
    for index, event in enumerate(events):
        if isinstance(event, dict):
            indexes.setdefault(event["session"], []).append((index, event["id"]))
    told = dict[int, str]()
    for session, own in indexes.items():
        with suppress(NotFound):
            if store.session(session).importer not in (importer, None):
                with store.log(session) as log:
                    stored = log.by_id([id for _, id in own])
                last = max((index for index, id in own if id in stored), default=-1)
                told.update((index, session) for index, _ in own if index <= last)
    return told
