"""Every error as an RFC 9457 problem document. None echoes the input, which may be huge or not JSON."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from ledger.codec import dumps
from ledger.errors import BadInput, Busy, LedgerError, NotFound, TooLarge, Unavailable, describe_all

MEDIA_TYPE = "application/problem+json"
EXPECTED = (HTTPException, RequestValidationError, LedgerError)
STATUSES: dict[type, int] = {TooLarge: 413, BadInput: 422, NotFound: 404, Busy: 429, Unavailable: 503}

logger = logging.getLogger("turnledger")


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


async def answer_error(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException(status_code=401) if _wants_page(request):
            here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
            return RedirectResponse(f"/login?{urlencode({'next': here})}", 303)
        case HTTPException():
            return problem(error.status_code, str(error.detail), error.headers)
        case RequestValidationError():
            return problem(422, describe_all(error.errors()))
        case LedgerError():
            status = next((STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES), 422)
            return problem(status, str(error), {"Retry-After": "1"} if status in (429, 503) else None)
    logger.error("%s %s failed", request.method, request.scope["path"], exc_info=error)
    return problem(500, "the server failed; its log has the cause")


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    document = Problem.model_construct(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(dumps(dict(document)), status, headers, MEDIA_TYPE)


def _wants_page(request: Request) -> bool:
    is_page = request.method == "GET" and not request.scope["path"].startswith("/v1/")
    return is_page and "text/html" in request.headers.get("accept", "")
