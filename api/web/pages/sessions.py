"""The list of sessions, and search."""

from collections.abc import Callable
from typing import Any, Literal

from fastapi import Request, Response

from api.http.access import READ
from api.http.deps import SessionId, Wired
from api.paging import Page, page_of
from api.web.badges import quick_badges, update_badges
from api.web.filters import labels
from api.web.routing import infos_of, page, page_router
from ledger.errors import BadInput, NotFound
from ledger.search import Hit, search
from ledger.search.text import Query, fold
from ledger.store import SessionInfo
from ledger.store.browse import recent_sessions

router = page_router()

PAGE = 50

Only = Literal["", "compacted", "rules", "gaps", "trials"]
FILTERS: dict[Only, Callable[[SessionInfo], bool]] = {
    "": lambda info: True,
    "compacted": lambda info: "compaction" in info.counts,
    "rules": lambda info: "constraint" in info.counts,
    "gaps": lambda info: info.gaps > 0,
    "trials": lambda info: info.agent == "experiment",
}


@router.get("/", dependencies=[READ])
def session_list(request: Request, wiring: Wired, q: str = "", only: Only = "", after: str = "") -> Response:
    date, _, id = after.replace("\0", "").partition("/")
    # A name that is copied from a row may have quotes around it, and an ellipsis where it was cut.
    words = [word for typed in fold(q).split() if (word := typed.strip('“”".·'))]
    matching = (
        info
        for info in recent_sessions(wiring.store.database, (date, id) if after else None)
        if FILTERS[only](info) and all(word in _description(info) for word in words)
        # An experiment makes hundreds of sessions, which would bury the real ones.
        if words or only == "trials" or not FILTERS["trials"](info)
    )
    found = page_of(matching, PAGE, lambda info: f"{info.date}/{info.id}")
    badges = quick_badges(wiring, found.items)
    values: dict[str, Any] = {
        "q": q,
        "only": only,
        "after": after,
        "any_session": bool(wiring.store.sessions(limit=1)),
        "origin": str(request.base_url).rstrip("/"),
    }
    return page(request, "sessions.html", sessions=found, badges=badges, **values)


@router.get("/sessions/{session}/badges", dependencies=[READ])
def prepare_badges(wiring: Wired, session: SessionId) -> Response:
    """A page asks for this when a session was too long to judge on the way, and then refreshes itself."""
    update_badges(wiring, wiring.store.session(session))
    return Response()


@router.get("/search", dependencies=[READ])
def search_page(request: Request, wiring: Wired, q: str = "", session: str = "", after: str = "") -> Response:
    store, problem = wiring.store, None
    terms, found, within = list[str](), Page[Hit](items=[]), None
    try:
        within = store.session(store.resolve(session)) if session else None
        if q.strip():
            terms = Query(q).terms
            found = page_of(
                search(store, q, after, within.id if within else None), PAGE, lambda hit: hit.cursor
            )
    except (BadInput, NotFound) as error:
        problem = str(error)
    infos = infos_of(store, (hit.session for hit in found.items))
    values: dict[str, Any] = {"q": q, "within": within, "terms": terms, "hits": found, "infos": infos}
    return page(request, "search.html", 422 if problem else 200, problem=problem, **values)


def _description(info: SessionInfo) -> str:
    return fold(
        " ".join([info.id, info.title or "", info.opening or "", info.agent or "", *labels(info.labels)])
    )
