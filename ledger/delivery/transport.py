"""What the ways to send events have in common."""

# A look-up would import it in our thread, and a child that is forked at that moment would wait for ever.
import encodings.idna  # noqa: F401
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from ledger.destination import NATS_SCHEMES, Destination
from ledger.errors import BadInput, OtherLedger

Line = tuple[int, bytes]
"""A session's shard, and one of its events as JSON."""

Refuse = Callable[[bytes, str], None]
"""Called with an event that will never be stored, and the reason."""


class Transport(Protocol):
    def send(self, lines: list[Line], refuse: Refuse, ledger: str | None = None) -> str | None:
        """Return once the other side has every line, or raise `Unavailable`. Sending twice is harmless.

        Returns the id of the ledger there, if it has one. If that is not `ledger`, it raises `OtherLedger`.
        """

    def close(self) -> None:
        """Let go of the connection. The next `send` makes a new one."""


def transport_for(destination: Destination) -> Transport:
    """Each kind is imported here, so that an agent loads only the one that it uses."""
    if destination.scheme in NATS_SCHEMES:
        from ledger.delivery.nats import NatsTransport

        return NatsTransport(destination)
    if destination.scheme in ("http", "https"):
        from ledger.delivery.http import HttpTransport

        return HttpTransport(destination)
    try:
        from ledger.delivery.database import DatabaseTransport
    except ModuleNotFoundError as error:
        advice = "install turnledger in place of turnledger-client, or record through NATS or HTTP"
        raise BadInput(f"this installation cannot record straight to a database; {advice}") from error
    return DatabaseTransport(destination)


def check_ledger(name: str, found: str | None, expected: str | None) -> None:
    if found and expected and found != expected:
        raise OtherLedger(f"{name} now leads to another ledger ({found}) than these events' ({expected})")


def batches(events: Iterable[bytes], limit: int) -> Iterator[list[bytes]]:
    """Runs of events whose array is at most `limit` bytes. An event that is larger comes alone."""
    batch: list[bytes] = []
    size = 1
    for event in events:
        if batch and size + len(event) + 1 > limit:
            yield batch
            batch, size = [], 1
        batch.append(event)
        size += len(event) + 1
    if batch:
        yield batch


def as_array(batch: Sequence[bytes]) -> bytes:
    return b"[%b]" % b",".join(batch)
