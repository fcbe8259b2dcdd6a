"""Events that were set aside."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from api.http.access import READ
from api.http.deps import After, Limit, Wired
from api.paging import Page, page_of
from ledger.store.rejects import Reject, list_rejects, reject_body

router = APIRouter(tags=["Events"])

BYTES = "application/octet-stream"


@router.get("/v1/rejects", dependencies=[READ])
def get_rejects(wiring: Wired, after: After = 0, limit: Limit = 100) -> Page[Reject]:
    """Invalid events from NATS, and any that the ledger failed on, oldest first, each with its reason."""
    return page_of(list_rejects(wiring.store.database, after, limit + 1), limit, lambda reject: reject.id)


@router.get(
    "/v1/rejects/{id}/body",
    dependencies=[READ],
    response_class=Response,
    responses={200: {"content": {BYTES: {}}}},
)
def get_reject_body(wiring: Wired, id: Annotated[int, Path(ge=1, lt=2**63)]) -> Response:
    """All that was refused, to mend and send again."""
    return Response(reject_body(wiring.store.database, id), media_type=BYTES)
