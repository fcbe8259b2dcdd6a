"""What every page shares."""

from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from ledger.store import SessionInfo, Store
from ledger.store.profiles import infos

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

Seq = Annotated[int, Path(ge=0, lt=2**62)]
MaybeSeq = Annotated[int | None, Query(ge=0, lt=2**62)]


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    from api.web.templating import render

    caller, version = (getattr(request.state, name, None) for name in ("caller", "version"))
    html = render(template, caller=caller, version_of_page=version, **values)
    return HTMLResponse(html, status, {"content-security-policy": POLICY})


def infos_of(store: Store, sessions: Iterable[str | None]) -> dict[str, SessionInfo]:
    """So that a page can call each session by its name."""
    return {info.id: info for info in infos(store, set(filter(None, sessions)))}


def see(url: str) -> Response:
    return RedirectResponse(url, 303)


def page_router() -> APIRouter:
    return APIRouter(include_in_schema=False)
