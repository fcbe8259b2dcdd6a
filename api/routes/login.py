"""Logging a browser in and out. The web app puts its form at `GET /login`."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse

from api.http.access import COOKIE
from api.http.callers import LOGIN_SECONDS, Callers
from api.tokens import Scope

router = APIRouter(include_in_schema=False)

# Browsers read `//host` and `/\host` as another site, and drop tabs and line ends before they look.
_LOCAL_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f]*")


@router.post("/login")
def log_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> RedirectResponse:
    callers: Callers = request.app.state.callers
    next = next if _LOCAL_PATH.fullmatch(next) else "/"
    caller = callers.by_token(token.strip())
    if caller is None or Scope.READ not in caller.scopes:
        return RedirectResponse(
            f"/login?{urlencode({'cannot_read' if caller else 'failed': 1, 'next': next})}", 303
        )
    response = RedirectResponse(next, 303)
    over_tls = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
    response.set_cookie(
        COOKIE, callers.log_in(caller), max_age=LOGIN_SECONDS, secure=over_tls, httponly=True, samesite="lax"
    )
    return response


@router.post("/logout")
def log_out(request: Request) -> RedirectResponse:
    if request.state.caller and (cookie := request.cookies.get(COOKIE)):
        request.app.state.callers.log_out(cookie)
    response = RedirectResponse("/login", 303)
    response.delete_cookie(COOKIE)
    return response
