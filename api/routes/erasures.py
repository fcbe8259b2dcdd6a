"""Erasure."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from api.erasure.document import Erasure
from api.http.access import READ, WRITE
from api.http.deps import Wired

router = APIRouter(tags=["Evidence"])

Seq = Annotated[int, Field(ge=1, strict=True)]


class ErasureRequest(BaseModel):
    # A misspelt `seqs` must not erase the whole session.
    model_config = ConfigDict(extra="forbid")

    seqs: list[Seq | tuple[Seq, Seq]] | None = Field(
        None, min_length=1, description="Events, and ranges as [first, last]. Default: the whole session."
    )


# Both scopes, so that an agent's own token cannot destroy the record of what it did.
@router.post("/v1/sessions/{session}/erasures", dependencies=[READ, WRITE])
def erase_session(wiring: Wired, session: str, request: ErasureRequest | None = None) -> Erasure:
    """Erase the content of a session, or of some of its events, for good."""
    from api.erasure.erasing import erase

    if request is None or request.seqs is None:
        return erase(wiring, session)
    return erase(wiring, session, [(each, each) if isinstance(each, int) else each for each in request.seqs])
