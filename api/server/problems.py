"""Every error as an RFC 9457 problem document, or for a browser as a page. None echoes the input."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from api.web.routing import page, see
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
    status, detail, headers = _explained(request, error)
    problem = Problem.model_construct(title=HTTPStatus(status).phrase, status=status, detail=detail)
    if request.scope["path"].startswith("/v1/") or "text/html" not in request.headers.get("accept", ""):
        return Response(dumps(dict(problem)), status, headers, MEDIA_TYPE)
    if status != 401:
        return page(request, "error.html", status, problem=problem)
    # As it was sent: in the decoded path, a `%`, `?` or `#` of a session's id would be read again.
    here = b"?".join(filter(None, (request.scope["raw_path"], request.scope["query_string"]))).decode(
        "latin-1"
    )
    return see(f"/login?{urlencode({'next': here if request.method == 'GET' else '/'})}")


def _explained(request: Request, error: Exception) -> tuple[int, str, Mapping[str, str] | None]:
    match error:
        case HTTPException():
            return error.status_code, str(error.detail), error.headers
        case RequestValidationError():
            return 422, describe_all(error.errors()), None
        case LedgerError():
            status = next((STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES), 422)
            return status, str(error), {"Retry-After": "1"} if status in (429, 503) else None
    logger.error("%s %s failed", request.method, request.scope["path"], exc_info=error)
    return 500, "the server failed; its log has the cause", None
