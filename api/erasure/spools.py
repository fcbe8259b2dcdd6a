"""A session's events that wait in this user's spools."""

from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from ledger.delivery.spool import NAME_FILE, Spool
from ledger.destination import NATS_SCHEMES, Destination, spool_folder
from ledger.errors import BadInput
from ledger.store.erase import erased_ids
from ledger.wiring import Wiring

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def take_in(wiring: Wiring, session: str) -> None:
    """Store what waits for this ledger, so that it is erased on record and leaves no gap."""
    for destination in _destinations():
        if _is_ours(wiring, destination):
            for events in Spool(destination).events_of(session):
                wiring.store.append(events)


def clear(wiring: Wiring, session: str) -> list[str]:
    """Drop the copies of erased events. Returns, in words, what had to stay."""
    remains = []
    for destination in _destinations():
        spool = Spool(destination)
        if not any(spool.events_of(session)):
            continue
        if _is_ours(wiring, destination):
            spool.drop(session, erased_ids(wiring.store.database, session))
        else:
            remains.append(
                f"{spool.folder} holds events of a session with this id for {destination.name}, "
                "which may be another ledger."
            )
    return remains


def _destinations() -> Iterator[Destination]:
    for label in spool_folder().glob(f"*/{NAME_FILE}"):
        with suppress(BadInput):
            yield Destination.of(label.read_text(encoding="utf-8"))


def _is_ours(wiring: Wiring, destination: Destination) -> bool:
    """A server on this machine is taken to be this ledger's: while it is down, nobody can ask it."""
    is_server = destination.scheme in (*NATS_SCHEMES, "http", "https")
    if is_server and urlsplit(destination.servers[0]).hostname in LOOPBACK:
        return True
    with suppress(BadInput):
        own = wiring.settings.nats if is_server else wiring.settings.db
        return destination.name == Destination.of(own or "off").name
    return False
