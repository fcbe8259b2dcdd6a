"""Events that a process left in a spool when it ended."""

from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from ledger.delivery.outbox import transport_for
from ledger.delivery.spool import Spool
from ledger.delivery.transport import Line
from ledger.destination import NATS_SCHEMES, Destination
from ledger.errors import BadInput


class Leftovers(NamedTuple):
    destination: str
    events: int
    bytes: int
    folder: str


def list_leftovers(root: Path) -> list[Leftovers]:
    found = (measure(spool, spool.files(), spool.folder) for spool in Spool.all_in(root))
    return [each for each in found if each.events]


def list_refused(root: Path) -> list[Leftovers]:
    """In place of a folder, each has its file."""
    found = (measure(spool, [file], file) for spool in Spool.all_in(root) for file in spool.refused())
    return [each for each in found if each.events]


def measure(spool: Spool, files: Iterable[Path], place: Path) -> Leftovers:
    events = size = 0
    for file in files:
        with suppress(OSError):
            content = file.read_bytes()
            events, size = events + content.count(b"\n"), size + len(content)
    return Leftovers(spool.name, events, size, str(place))


def spools_to_send(destination: Destination, folder: Path | None) -> list[Spool]:
    """The one in `folder`, or else the destination's. A NATS that lets anyone in has no use for logins."""
    if folder:
        if found := [
            spool for spool in Spool.all_in(folder.absolute().parent) if spool.folder.name == folder.name
        ]:
            return found
        raise BadInput(f"{folder} is no spool; `turnledger spool` lists them")
    own = Spool.of(destination)
    if destination.scheme in NATS_SCHEMES and not destination.login:
        return [*own, *(spool for spool in Spool.all_in(destination.spool) if spool.name == destination.name)]
    return own


def deliver_leftovers(
    destination: Destination,
    spool: Spool,
    ledger: str | None = None,
    *,
    bound_only: bool = False,
    force: bool = False,
) -> tuple[int, list[str]]:
    """Returns how many events were sent, and why any were refused. `force` ignores whose they are."""
    reasons: list[str] = []

    def send(lines: list[Line], owner: str | None) -> None:
        def refuse(event: bytes, reason: str) -> None:
            reasons.append(reason)
            spool.set_aside(event, owner)

        transport.send(lines, refuse, None if force else owner)

    with closing(transport_for(destination)) as transport:
        return spool.drain(send, ledger, bound_only=bound_only), reasons
