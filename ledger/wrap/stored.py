"""Read back what a session held before this recorder began, without holding up the agent."""

import asyncio
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from urllib.parse import quote

from ledger.codec import loads
from ledger.destination import NATS_SCHEMES, Destination
from ledger.errors import LedgerError, NotFound, Unavailable
from ledger.events import Event

PATIENCE_SECONDS = 3
LOOP_PATIENCE_SECONDS = 1
RETRY_SECONDS = 1

_silent: set[Destination] = set()
"""The ledgers that let a reader wait in vain. Nobody waits for one again until a read succeeds."""


class StoredSession:
    def __init__(self, destination: Destination, session: str) -> None:
        self.events: list[Event] | None = None
        self.is_possible = destination.scheme not in NATS_SCHEMES
        self.problem = "a session cannot be read through NATS"
        """Why there are no `events`."""
        self._destination, self._session = destination, session
        self._reader: threading.Thread | None = None
        self._read_so_far: list[Event] = []
        self._retry_at = 0.0

    def wait(self) -> None:
        """Read the session, for as long as its events keep coming. A read that failed is tried again."""
        if self.events is not None or not self.is_possible:
            return
        if time.monotonic() >= self._retry_at and not (self._reader and self._reader.is_alive()):
            self._begin()
        reader, seen = self._reader, -1
        while reader and reader.is_alive() and self._destination not in _silent:
            if seen == len(self._read_so_far):
                _silent.add(self._destination)
            else:
                seen = len(self._read_so_far)
                reader.join(self._patience())

    def _begin(self) -> None:
        read = _over_http if self._destination.scheme in ("http", "https") else _from_database
        self.problem, self._read_so_far = f"{self._destination.name} has not answered", []
        source = read(self._destination, self._session)
        self._reader = threading.Thread(
            target=self._collect, args=[source], name="turnledger-read", daemon=True
        )
        self._reader.start()

    def _collect(self, source: Iterator[Event]) -> None:
        try:
            with suppress(NotFound):
                self._read_so_far.extend(source)
        except Exception as error:
            self.problem = str(error) if isinstance(error, LedgerError) else repr(error)
            self._retry_at = time.monotonic() + RETRY_SECONDS
        else:
            self.events = self._read_so_far
            _silent.discard(self._destination)

    def _patience(self) -> float:
        if self._destination.scheme == "sqlite":  # It is slow only while it is being created or upgraded.
            return 10 * PATIENCE_SECONDS
        with suppress(RuntimeError):
            asyncio.get_running_loop()
            return LOOP_PATIENCE_SECONDS
        return PATIENCE_SECONDS


def _from_database(destination: Destination, session: str) -> Iterator[Event]:
    from ledger.store import Store  # Here, so that loading it is no part of the time that a read may take.

    def read() -> Iterator[Event]:
        with Store(destination.url) as store:
            yield from store.events(session)

    return read()


def _over_http(destination: Destination, session: str) -> Iterator[Event]:
    from ledger.delivery.http import HttpTransport

    def read() -> Iterator[Event]:
        after, seqs = 0, count(1)
        with closing(HttpTransport(destination)) as server:
            while after is not None:
                path = f"/v1/sessions/{quote(session, safe='')}/events?after={after}&limit=1000"
                status, body = server.request("GET", path)
                if status != 200:
                    advice = "; give `token=` one with the read scope" if status in (401, 403) else ""
                    raise (NotFound if status == 404 else Unavailable)(
                        f"{destination.name} answered {status}{advice}"
                    )
                page = loads(body)
                for item in page["items"]:
                    data = item["data"] if isinstance(item.get("data"), dict) else {}
                    yield Event(
                        session, next(seqs), item["id"], item["type"], data, erased=bool(item.get("erased"))
                    )
                after = page["next"]

    return read()
