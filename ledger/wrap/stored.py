"""Read back what a session held before this recorder began, so that an agent can resume it."""

import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from urllib.parse import quote

from ledger.codec import loads
from ledger.destination import NATS_SCHEMES, Destination
from ledger.errors import NotFound, Unavailable
from ledger.events import Event

PATIENCE_SECONDS = 3


def stored_events(destination: Destination, session: str) -> list[Event] | None:
    """None where they cannot be read: through NATS, without the read scope, or from a ledger that stalls."""
    if destination.scheme in NATS_SCHEMES:
        return None
    read = _over_http if destination.scheme in ("http", "https") else _from_database
    source = read(destination, session)
    events: list[Event] = []
    whole = threading.Event()

    def collect() -> None:
        with suppress(Exception):  # Delivery meets the same trouble, and reports it.
            with suppress(NotFound):
                events.extend(source)
            whole.set()

    reader = threading.Thread(target=collect, name="turnledger-read", daemon=True)
    reader.start()
    # A local file is slow only while it is being created or upgraded, and that ends.
    seen, patience = -1, PATIENCE_SECONDS * (10 if destination.scheme == "sqlite" else 1)
    while reader.is_alive() and len(events) > seen:
        seen = len(events)
        reader.join(patience)
    return events if whole.is_set() else None


def _from_database(destination: Destination, session: str) -> Iterator[Event]:
    from ledger.store import Store  # Here, so that loading it is no part of the time that a read may take.

    def read() -> Iterator[Event]:
        with Store(destination.url) as store:
            yield from store.events(session)

    return read()


def _over_http(destination: Destination, session: str) -> Iterator[Event]:
    from ledger.delivery.http import HttpTransport

    after, seqs = 0, count(1)
    with closing(HttpTransport(destination)) as server:
        while after is not None:
            path = f"/v1/sessions/{quote(session, safe='')}/events?after={after}&limit=1000"
            status, body = server.request("GET", path)
            if status != 200:
                raise (NotFound if status == 404 else Unavailable)(f"answered {status}")
            page = loads(body)
            for item in page["items"]:
                data = item["data"] if isinstance(item.get("data"), dict) else {}
                yield Event(
                    session, next(seqs), item["id"], item["type"], data, erased=bool(item.get("erased"))
                )
            after = page["next"]
