"""Alerts as server-sent events. They are read from the database, so every replica has them all."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection

from starlette.concurrency import run_in_threadpool

from api.http.streams import Streams, frame
from api.monitor.alerts import Alert, latest_alert, list_alerts
from ledger.store import Store

POLL_SECONDS = 0.5
PAGE = 200


def follow_alerts(
    store: Store,
    streams: Streams,
    session: str | None,
    kinds: Collection[str],
    after: int,
    allowed: Callable[[], bool],
) -> AsyncIterator[bytes]:
    async def more() -> bytes:
        nonlocal after
        page, after = await run_in_threadpool(_next_page, store, session, kinds, after)
        if not page:
            await asyncio.sleep(POLL_SECONDS)
        return b"".join(frame(each.id, each.model_dump_json().encode()) for each in page)

    return streams.send(more, allowed)


def _next_page(
    store: Store, session: str | None, kinds: Collection[str], after: int
) -> tuple[list[Alert], int]:
    """The position also moves past what the filters left out, so that it is not searched again."""
    if (latest := latest_alert(store)) <= after:
        return [], after
    page = list_alerts(store, session, kinds, after, PAGE)
    return page, page[-1].id if page else latest
