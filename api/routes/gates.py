from fastapi import APIRouter

from api import jobs
from api.http.access import RUN
from api.http.deps import Wired
from api.jobs import Job
from api.jobs.kinds import gate

router = APIRouter(prefix="/v1", tags=["Replays"])


@router.post("/gates", status_code=202, dependencies=[RUN])
def start_gate(wiring: Wired, request: gate.Request) -> Job:
    """Test many branch points at once, with the recorded compactions or with compactors on trial."""
    return jobs.submit(wiring, "gate", request)
