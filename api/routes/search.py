"""Full-text search."""

from typing import Annotated

from fastapi import APIRouter, Query

from api.http.access import READ
from api.http.deps import Limit, SessionFilter, Types, Wired
from api.paging import Page, page_of
from ledger.search import Hit, search

router = APIRouter(tags=["Sessions"])

Words = Annotated[str, Query(min_length=1, description='Words that must all occur, or a "quoted phrase".')]


@router.get("/v1/search", dependencies=[READ])
def search_events(
    wiring: Wired,
    q: Words,
    types: Types,
    session: SessionFilter = None,
    project: Annotated[str | None, Query(description="Its folder's name or path.")] = None,
    typed: Annotated[bool, Query(description="Only what the person typed.")] = False,
    after: str = "",
    limit: Limit = 100,
) -> Page[Hit]:
    """Events that hold the words, in any letter case and also inside longer words."""
    return page_of(
        search(wiring.store, q, after, session, types, project=project, typed=typed),
        limit,
        lambda hit: hit.cursor,
    )
