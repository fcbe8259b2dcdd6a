"""Sessions, their timelines, and what the model saw."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from api.http.access import READ
from api.http.deps import After, Limit, SessionId, Types, Wired
from api.paging import Page
from api.services import reading
from ledger.context import Context, History
from ledger.responses import Point
from ledger.selection import HELP, Filter
from ledger.store import SessionInfo
from ledger.store.snapshots import Snapshot

router = APIRouter(prefix="/v1/sessions", tags=["Sessions"], dependencies=[READ])

At = Annotated[int | None, Query(ge=0, description="The moment after this event. By default, the end.")]


@router.get("")
def list_sessions(
    wiring: Wired,
    label: Annotated[list[str] | None, Query(description=HELP["label"])] = None,
    agent: Annotated[str | None, Query(description=HELP["agent"])] = None,
    agent_model: Annotated[str | None, Query(description=HELP["agent_model"])] = None,
    since: Annotated[str | None, Query(description=HELP["since"])] = None,
    until: Annotated[str | None, Query(description=HELP["until"])] = None,
    after: str = "",
    limit: Limit = 100,
) -> Page[SessionInfo]:
    """Sessions in the order of their ids."""
    return reading.session_page(
        wiring.store, Filter(label or (), agent, agent_model, since, until), after, limit
    )


@router.get("/{session}")
def get_session(wiring: Wired, session: SessionId) -> SessionInfo:
    return wiring.store.session(session)


@router.get("/{session}/events", response_model=Page[reading.StoredEvent])
def list_events(
    wiring: Wired, session: SessionId, types: Types, after: After = 0, limit: Limit = 100
) -> Response:
    """The timeline. A page ends early once it holds 16 MiB, so follow `next` until it is null."""
    page = reading.event_page(wiring.store, session, after, limit, types)
    return Response(page, media_type="application/json")


@router.get("/{session}/snapshots")
def list_snapshots(wiring: Wired, session: SessionId, after: After = 0, limit: Limit = 100) -> Page[Snapshot]:
    """One for each compaction."""
    return reading.snapshot_page(wiring.store, session, after, limit)


@router.get("/{session}/points")
def list_points(
    wiring: Wired, session: SessionId, after: Annotated[int | None, Query(ge=0)] = None, limit: Limit = 100
) -> Page[Point]:
    """The branch point before each of the model's responses."""
    return reading.point_page(wiring.store, session, after, limit)


@router.get("/{session}/context")
def get_context(wiring: Wired, session: SessionId, at: At = None, history: History = "compacted") -> Context:
    """The messages and tools at a branch point, ready to send to a model."""
    return wiring.store.context(session, at, history)
