"""Alerts as server-sent events. They are read from the database, so every replica has them all."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from api.http.streams import KEEP_ALIVE_SECONDS, Streams
from api.monitor.alerts import Alert, latest_alert, list_alerts
from ledger.errors import Unavailable
from ledger.store import Store

POLL_SECONDS = 0.5
PAGE = 200


async def follow_alerts(
    store: Store,
    streams: Streams,
    session: str | None,
    kinds: Collection[str],
    after: int,
    allowed: Callable[[], bool],
) -> AsyncIterator[bytes]:
    yield b"retry: 1000\n\n"
    checked = time.monotonic()
    with suppress(Unavailable):
        while not streams.closed:
            if time.monotonic() - checked >= KEEP_ALIVE_SECONDS:
                if not await run_in_threadpool(allowed):
                    return
                checked = time.monotonic()
                yield b": keep-alive\n\n"
            page, after = await run_in_threadpool(_next_page, store, session, kinds, after)
            if page:
                yield b"".join(
                    b"id: %d\ndata: %b\n\n" % (each.id, each.model_dump_json().encode()) for each in page
                )
            else:
                await asyncio.sleep(POLL_SECONDS)


def _next_page(
    store: Store, session: str | None, kinds: Collection[str], after: int
) -> tuple[list[Alert], int]:
    """The position also moves past what the filters left out, so that it is not searched again."""
    if (latest := latest_alert(store)) <= after:
        return [], after
    page = list_alerts(store, session, kinds, after, PAGE)
    return page, page[-1].id if page else latest
