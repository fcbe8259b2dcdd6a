from fastapi import APIRouter

from api import jobs
from api.http.access import RUN
from api.http.deps import Wired
from api.jobs import Job
from api.jobs.kinds import explanation

router = APIRouter(prefix="/v1", tags=["Replays"])


@router.post("/explanations", status_code=202, dependencies=[RUN])
def start_explanation(wiring: Wired, request: explanation.Request) -> Job:
    """Find whether a compaction is to blame, which lost events caused it, and a pin that restores it."""
    return jobs.submit(wiring, "explanation", request)
