"""Live events as server-sent events. They are read from the database, so every replica has them all."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import orjson
from fastapi import Depends, Header, Request
from prometheus_client import Gauge
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.concurrency import run_in_threadpool

from api.http.deps import After
from api.http.limits import MAX_STREAMS, MIB
from ledger.errors import Busy, Unavailable
from ledger.store import Receipt, Store
from ledger.store.browse import lengths

POLL_SECONDS = 0.25
KEEP_ALIVE_SECONDS = 5

OPEN = Gauge("turnledger_open_streams", "Live streams that are open on this replica.")


class Streams:
    """One poll serves all open streams. An append by this process brings it forward."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._open = 0
        self.closed = False
        self._waiting: dict[asyncio.Event, tuple[str, int]] = {}
        self._poller: asyncio.Task[None] | None = None
        self._appended = asyncio.Event()
        store.on_append.append(self._on_append)

    @contextmanager
    def slot(self) -> Iterator[None]:
        if self._open >= MAX_STREAMS:
            raise Busy(f"{MAX_STREAMS} streams are open already; close one, or poll the session's events")
        self._open += 1
        try:
            with OPEN.track_inprogress():
                yield
        finally:
            self._open -= 1

    def close(self) -> None:
        """End every stream, so that the server can stop. Clients resume with `Last-Event-ID`."""
        self.closed = True

    async def send(
        self, more: Callable[[], Awaitable[bytes]], allowed: Callable[[], bool]
    ) -> AsyncIterator[bytes]:
        """The frames that `more` gives, while the caller is allowed. It must pause when it has none."""
        yield ServerSentEvent(retry=1000, sep="\n").encode()
        checked = time.monotonic()
        with suppress(Unavailable):
            while not self.closed:
                if time.monotonic() - checked >= KEEP_ALIVE_SECONDS:
                    if not await run_in_threadpool(allowed):
                        return
                    checked = time.monotonic()
                if frames := await more():
                    yield frames

    def follow(
        self, session: str, after: int, types: Collection[str], allowed: Callable[[], bool]
    ) -> AsyncIterator[bytes]:
        async def more() -> bytes:
            nonlocal after
            rows = await run_in_threadpool(self._store.page, session, after, 1000, max_bytes=MIB // 4)
            if rows:
                after = rows[-1].seq
            else:
                await self._wait(session, after)
            wanted = (row for row in rows if not types or row.type in types)
            return b"".join(frame(row.seq, orjson.dumps(row.document())) for row in wanted)

        return self.send(more, allowed)

    async def _wait(self, session: str, after: int) -> None:
        grown = asyncio.Event()
        self._waiting[grown] = (session, after)
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        self._appended.set()  # An event may have come since this stream's last read.
        try:
            await _at_most(KEEP_ALIVE_SECONDS, grown)
        finally:
            del self._waiting[grown]

    async def _poll(self) -> None:
        while self._waiting:
            self._appended.clear()
            found = await run_in_threadpool(self._lengths, {name for name, _ in self._waiting.values()})
            for grown, (session, after) in self._waiting.items():
                if self.closed or found.get(session, 0) > after:
                    grown.set()
            await _at_most(POLL_SECONDS, self._appended)

    def _lengths(self, names: set[str]) -> dict[str, int]:
        with suppress(Unavailable):
            return lengths(self._store.database, names)
        return {}

    def _on_append(self, receipt: Receipt) -> None:
        watched = {name for name, _ in self._waiting.copy().values()}
        if self._poller and not watched.isdisjoint(receipt.sessions):
            with suppress(RuntimeError):  # The loop has ended, and the writer stores its last batch.
                self._poller.get_loop().call_soon_threadsafe(self._appended.set)


async def _at_most(seconds: float, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def frame(id: int, data: bytes) -> bytes:
    return ServerSentEvent(data.decode(), id=str(id), sep="\n").encode()


class EventStream(EventSourceResponse):
    media_type = "text/event-stream"

    def __init__(self, frames: AsyncIterator[bytes], status_code: int = 200) -> None:
        # The grace lets `Streams.close` end the response cleanly before the library cancels it.
        super().__init__(frames, status_code, ping=KEEP_ALIVE_SECONDS, sep="\n", shutdown_grace_period=5)


async def _slot(request: Request) -> AsyncIterator[Streams]:
    streams: Streams = request.app.state.streams
    with streams.slot():
        yield streams


async def _start(
    after: After = 0,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**63, description="Overrides `after`.")] = None,
) -> int:
    return after if last_event_id is None else last_event_id


Slot = Annotated[Streams, Depends(_slot)]
Start = Annotated[int, Depends(_start)]
