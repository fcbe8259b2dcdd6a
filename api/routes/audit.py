from typing import Annotated

from fastapi import APIRouter, Query

from api import jobs
from api.http.access import READ, RUN
from api.http.deps import Wired
from api.jobs import Job
from api.jobs.kinds.audit import Request
from api.services.audit import audit_stored
from probes.audit import Audit
from probes.audit.triage import LIMIT

router = APIRouter(prefix="/v1", tags=["Audit"])


@router.get("/sessions/{session}/audit", dependencies=[READ])
def read_audit(
    wiring: Wired,
    session: str,
    limit: Annotated[
        int, Query(ge=1, le=1000, description="The usual number of items for a compaction.")
    ] = LIMIT,
) -> Audit:
    """What each compaction kept, weakened or lost. It calls no model."""
    return audit_stored(wiring, session, limit)


@router.post("/audits", status_code=202, dependencies=[RUN])
def start_audit(wiring: Wired, request: Request) -> Job:
    """Have a model find the instructions and judge them."""
    return jobs.submit(wiring, "audit", request)
