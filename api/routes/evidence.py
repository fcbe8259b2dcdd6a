"""Showing that the record is whole, and taking it elsewhere."""

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from api.http.access import READ
from api.http.deps import SessionId, Wired
from api.services.reading import export
from ledger.store.verify import Checkpoint, Verification, take_checkpoint, verify

router = APIRouter(prefix="/v1", tags=["Evidence"], dependencies=[READ])


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


@router.get("/sessions/{session}/verify")
def verify_session(wiring: Wired, session: SessionId) -> Verification:
    """Check the session's hash chain and snapshots. A broken chain still answers 200."""
    return verify(wiring.store, [session])


@router.get("/verify")
def verify_ledger(wiring: Wired) -> Verification:
    """Check every session."""
    return verify(wiring.store)


@router.get("/checkpoint")
def get_checkpoint(wiring: Wired) -> Checkpoint:
    """The head of every chain, for `turnledger verify --checkpoint`."""
    return take_checkpoint(wiring.store)


@router.get("/sessions/{session}/export", response_class=JsonLines)
def export_session(wiring: Wired, session: SessionId) -> JsonLines:
    """JSON Lines of events, which `turnledger import` reads back with the same hashes."""
    return JsonLines(export(wiring.store, [wiring.store.session(session).id]))


@router.get("/export", response_class=JsonLines)
def export_ledger(wiring: Wired) -> JsonLines:
    """The same for every session."""
    return JsonLines(export(wiring.store, wiring.store.session_ids()))
