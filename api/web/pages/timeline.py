"""A session's timeline, the same through the model's eyes, and one event in full."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from api.http.access import READ
from api.http.deps import SessionId, Wired
from api.web.badges import quick_audits, quick_badges
from api.web.excerpts import body_of
from api.web.filters import pretty
from api.web.model_view import view_at
from api.web.routing import MaybeSeq, Seq, page, page_router
from api.web.sizes import context_sizes
from api.web.timeline import WINDOW, neighbours, read_window, response_after
from ledger.context import History
from ledger.errors import NotFound
from ledger.store import SessionInfo
from ledger.store.browse import offshoots
from ledger.store.log import to_event
from ledger.wiring import Wiring

router = page_router()

MAX_OFFSHOOTS = 200
PART_CHARACTERS = 50_000
LEAD = 10
"""How many events come before the one that a link points to."""


@router.get("/sessions/{session}", dependencies=[READ])
def timeline(
    request: Request, wiring: Wired, session: SessionId, first: MaybeSeq = None, seq: MaybeSeq = None
) -> Response:
    info = wiring.store.session(session)
    if seq is not None:
        first = min(seq - LEAD, info.events - WINDOW + 1)
    window = read_window(wiring.store, session, info.events, first)
    return page(request, "timeline.html", window=window, view=None, **_surroundings(wiring, info))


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
    body = body_of(event)
    text = pretty(event.data) if raw or not body else body
    return page(
        request,
        "event.html",
        info=info,
        row=row,
        raw=raw or not body,
        has_text=bool(body),
        text=text[(part - 1) * PART_CHARACTERS : part * PART_CHARACTERS],
        part=part,
        parts=-(-len(text) // PART_CHARACTERS),
    )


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
