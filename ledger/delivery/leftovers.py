"""Events that a process left in the spool when it ended."""

from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from ledger.delivery.outbox import transport_for
from ledger.delivery.spool import NAME_FILE, Spool, files_in
from ledger.destination import Destination


class Leftovers(NamedTuple):
    destination: str
    events: int
    bytes: int
    folder: str


def list_leftovers(root: Path) -> list[Leftovers]:
    found = []
    for label in sorted(root.glob(f"*/{NAME_FILE}")):
        events = size = 0
        for file in files_in(label.parent):
            with suppress(FileNotFoundError):
                content = file.read_bytes()
                events, size = events + content.count(b"\n"), size + len(content)
        if events:
            found.append(Leftovers(label.read_text(encoding="utf-8"), events, size, str(label.parent)))
    return found


def deliver_leftovers(destination: Destination) -> tuple[int, list[str]]:
    """Send what waits for the destination. Returns how many events that was, and why any were refused."""
    refused: list[str] = []
    with closing(transport_for(destination)) as transport:
        sent = Spool(destination).drain(
            lambda lines: transport.send(lines, lambda _, why: refused.append(why))
        )
    return sent, refused
