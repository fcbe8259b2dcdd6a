"""What every page shares: its headers, and errors that are pages too."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute

from api.http.problems import EXPECTED, answer_error
from ledger.codec import loads

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

Seq = Annotated[int, Path(ge=0, lt=2**62)]
MaybeSeq = Annotated[int | None, Query(ge=0, lt=2**62)]


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    from api.web.templating import render

    html = render(template, caller_of_page=request.state.caller, **values)
    return HTMLResponse(html, status, {"content-security-policy": POLICY})


def see(url: str) -> Response:
    return RedirectResponse(url, 303)


def page_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute, include_in_schema=False)


class _PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_with_error_page(request: Request) -> Response:
            try:
                return await handle(request)
            except EXPECTED as error:
                needs_login = isinstance(error, HTTPException) and error.status_code == 401
                if needs_login or "text/html" not in request.headers.get("accept", ""):
                    raise
                problem = loads(bytes((await answer_error(request, error)).body))
                return page(request, "error.html", problem["status"], problem=problem)

        return handle_with_error_page
