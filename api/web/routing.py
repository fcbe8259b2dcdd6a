"""What every page shares."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

Seq = Annotated[int, Path(ge=0, lt=2**62)]
MaybeSeq = Annotated[int | None, Query(ge=0, lt=2**62)]


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    from api.web.templating import render

    caller, version = (getattr(request.state, name, None) for name in ("caller", "version"))
    html = render(template, caller=caller, version_of_page=version if status == 200 else None, **values)
    return HTMLResponse(html, status, {"content-security-policy": POLICY})


def see(url: str) -> Response:
    return RedirectResponse(url, 303)


def page_router() -> APIRouter:
    return APIRouter(include_in_schema=False)
