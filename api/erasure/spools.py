"""A session's events that wait in this user's spools."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from api.wiring import Wiring
from ledger.codec import Json, dumps, load_or_error
from ledger.delivery.destination import NATS_SCHEMES, Destination, spool_folder
from ledger.delivery.spool import NAME_FILE, Spool
from ledger.errors import BadInput
from ledger.store.erase import erased_ids

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _Spool(Spool):
    def waiting(self, session: str) -> Iterator[list[Json]]:
        """The session's events, a file at a time."""
        for file in self.files():
            if found := [event for line in _lines(file) if (event := _event_of(session, line))]:
                yield found

    def drop(self, session: str, ids: Collection[str]) -> None:
        with self._lock("write"):
            (self.folder / "draft").unlink(missing_ok=True)  # Left by a process that died as it wrote.
            for file in self.files():
                lines = _lines(file)
                kept = [line for line in lines if _event_of(session, line).get("id") not in ids]
                if not kept:
                    file.unlink(missing_ok=True)
                elif len(kept) < len(lines):
                    self._write(int(file.stem), bytearray().join(kept))


def take_in(wiring: Wiring, session: str) -> None:
    """Store what waits for this ledger, so that it is erased on record and leaves no gap."""
    for destination in _destinations():
        if _is_ours(wiring, destination):
            for events in _Spool(destination).waiting(session):
                wiring.store.append(events)


def clear(wiring: Wiring, session: str) -> list[str]:
    """Drop the copies of erased events. Returns, in words, what had to stay."""
    remains = []
    for destination in _destinations():
        spool = _Spool(destination)
        if not any(spool.waiting(session)):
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


def _lines(file: Path) -> list[bytes]:
    with suppress(FileNotFoundError):  # It has just been delivered.
        return file.read_bytes().splitlines(keepends=True)
    return []


def _event_of(session: str, line: bytes) -> Json:
    """Empty for another session's line."""
    event = load_or_error(line) if dumps(session) in line else None
    return event if isinstance(event, dict) and event.get("session") == session else {}
