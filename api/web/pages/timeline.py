"""A session's timeline, the same through the model's eyes, and one event in full."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Query, Request, Response

from api.http.access import READ
from api.http.deps import SessionId, Wired
from api.web import urls
from api.web.badges import quick_audits, quick_badges
from api.web.excerpts import sections_of
from api.web.filters import age, pretty
from api.web.model_view import view_at
from api.web.routing import MaybeSeq, Seq, page, page_router
from api.web.sizes import context_sizes
from api.web.timeline import WINDOW, grow_window, neighbours, read_window, response_after
from ledger.context import History
from ledger.errors import NotFound
from ledger.search.text import Query as Search
from ledger.store import SessionInfo
from ledger.store.browse import offshoots
from ledger.store.log import to_event
from ledger.wiring import Wiring

router = page_router()

MAX_OFFSHOOTS = 200
PART_CHARACTERS = 50_000
LIVE_SECONDS = 300
"""A session counts as live for this long after its latest event."""
LEAD = 10
"""How many events come before the one that a link points to."""


@router.get("/sessions/{session}", dependencies=[READ])
def timeline(
    request: Request,
    wiring: Wired,
    session: SessionId,
    first: MaybeSeq = None,
    seq: MaybeSeq = None,
    find: str = "",
    drawn: MaybeSeq = None,
    reading: MaybeSeq = None,
) -> Response:
    """`find` is a search that led to the event `seq`. An open page sends `drawn` and `reading`."""
    store, info = wiring.store, wiring.store.session(session)
    sought = {seq: Search(find).terms} if seq and find else {}
    if drawn is not None:
        window = grow_window(store, session, info.events, first or 1, drawn, reading or 0, sought)
    else:
        first = first if seq is None else min(seq - LEAD, info.events - WINDOW + 1)
        window = read_window(store, session, info.events, first, sought)
    grows = drawn is not None or window.last == info.events
    return page(
        request,
        "timeline.html",
        window=window,
        view=None,
        next=grows and urls.session(session, first=window.first, drawn=window.last, seq=seq, find=find),
        live=window.last == info.events and age(info.date) < LIVE_SECONDS,
        origins={
            link["session"]: _known(wiring, link["session"])
            for link in (info.parent, info.forked_from)
            if link
        },
        **_surroundings(wiring, info),
    )


@router.get("/sessions/{session}/context", dependencies=[READ])
def models_view(
    request: Request,
    wiring: Wired,
    session: SessionId,
    at: MaybeSeq = None,
    history: History = "compacted",
    first: MaybeSeq = None,
) -> Response:
    store, info = wiring.store, wiring.store.session(session)
    if at is None:
        at = neighbours(store, session, info.events)[0] or info.events
    with store.log(session) as log:
        view = view_at(log, at, history)
    compaction = view.context.compaction
    audits = (compaction and quick_audits(wiring, info)) or []
    return page(
        request,
        "context.html",
        view=view,
        losses=next((audit.losses for audit in audits if audit.seq == compaction), []),
        window=read_window(store, session, at, first),
        recorded=response_after(store, session, at),
        neighbours=neighbours(store, session, at),
        **_surroundings(wiring, info),
    )


@router.get("/sessions/{session}/events/{seq}", dependencies=[READ])
def event_details(
    request: Request,
    wiring: Wired,
    session: SessionId,
    seq: Seq,
    raw: bool = False,
    part: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    info = wiring.store.session(session)
    if not 1 <= seq <= info.events:
        raise NotFound(f"session {session!r} has the events 1 to {info.events}")
    row = next(wiring.store.rows(session, seq - 1, 1))
    event = to_event(session, seq, row.id, row.type, row.data, row.time, row.received)
    readable = sections_of(event)
    sections = readable if readable and not raw else [("", pretty(event.data))]
    return page(
        request,
        "event.html",
        info=info,
        row=row,
        tool=event.as_call["name"] if event.kind == "tool_call" else None,
        raw=raw or not readable,
        has_text=bool(readable),
        sections=list(_part_of(sections, part)),
        part=part,
        parts=-(-sum(len(text) for _, text in sections) // PART_CHARACTERS),
    )


def _part_of(sections: list[tuple[str, str]], part: int) -> Iterator[tuple[str, str]]:
    start = (part - 1) * PART_CHARACTERS
    for heading, text in sections:
        if shown := text[max(start, 0) : max(start + PART_CHARACTERS, 0)]:
            yield heading, shown
        start -= len(text)


def _known(wiring: Wiring, session: str) -> SessionInfo | None:
    with suppress(NotFound):
        return wiring.store.session(session)
    return None


def _surroundings(wiring: Wiring, info: SessionInfo) -> dict[str, Any]:
    store = wiring.store
    snapshots, badges = store.snapshots(info.id), quick_badges(wiring, [info])[info.id]
    return {
        "info": info,
        "snapshots": {snapshot.seq: snapshot for snapshot in snapshots},
        "sizes": context_sizes(store, info, snapshots),
        "badges": badges,
        "violations": badges.violations,
        "offshoots": offshoots(store.database, info.id, MAX_OFFSHOOTS),
        "window_size": WINDOW,
    }
