"""Events that a process left in a spool when it ended."""

import logging
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from ledger.delivery.spool import Spool
from ledger.delivery.transport import Line, transport_for
from ledger.destination import NATS_SCHEMES, Destination, spool_folder
from ledger.errors import BadInput

logger = logging.getLogger("turnledger")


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


def deliver_for_children(known: Iterable[Destination]) -> None:
    """Send what this process's children left. A URL that only they used is the name of their spool."""
    ways = {Spool.of(destination)[-1].folder: destination for destination in known}
    with suppress(BadInput, OSError):
        for spool in Spool.all_in(spool_folder()):
            if spool.folder not in ways and spool.is_left_by_children():
                if Spool.of(guess := Destination.of(spool.name))[-1].folder == spool.folder:
                    ways[spool.folder] = guess
                else:
                    logger.warning("events of child processes wait in %s for their login", spool.folder)
    for destination in ways.values():
        spools = Spool.of(destination)
        try:
            for spool in spools if spools[-1].is_left_by_children() else ():
                for reason in deliver_leftovers(destination, spool)[1]:
                    logger.warning("an event of a child process was refused: %s", reason)
        except Exception as error:  # The end of a process never raises.
            logger.warning("%s; events of child processes wait in %s", error, spools[-1].folder)
