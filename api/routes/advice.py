from fastapi import APIRouter

from api.http.access import READ
from api.http.deps import Wired
from api.services.advice import AdviceRequest, advise
from probes.advice.proposal import Advice

router = APIRouter(prefix="/v1", tags=["Replays"])


@router.post("/advice", dependencies=[READ])
def give_advice(wiring: Wired, request: AdviceRequest) -> Advice:
    """Group the failures so far, and propose a compactor. It calls no model and changes nothing."""
    return advise(wiring, request)
