"""Erasure."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from api.erasure.erasing import Erasure, erase
from api.http.access import READ, WRITE
from api.http.deps import SessionId, Wired
from ledger.errors import BadInput

router = APIRouter(tags=["Evidence"])

Seq = Annotated[int, Field(ge=1, strict=True)]


class ErasureRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    seqs: list[Seq | tuple[Seq, Seq]] = Field(
        default_factory=list,
        min_length=1,
        description="Events, and ranges as [first, last]. Default: the whole session.",
    )


async def _refuse_doubt(http: Request) -> None:
    """A request that may have meant to choose events must not erase the whole session."""
    if http.scope["query_string"] or (await http.body()).strip() == b"null":
        raise BadInput('choose events in the body, as {"seqs": [4, 7]}, or send none; nothing was erased')


# Both scopes, so that an agent's own token cannot destroy the record of what it did.
@router.post("/v1/sessions/{session}/erasures", dependencies=[READ, WRITE, Depends(_refuse_doubt)])
def erase_session(wiring: Wired, session: SessionId, request: ErasureRequest | None = None) -> Erasure:
    """Erase the content of a session, or of some of its events, for good."""
    if not (request and request.seqs):
        return erase(wiring, session)
    return erase(wiring, session, [(each, each) if isinstance(each, int) else each for each in request.seqs])
