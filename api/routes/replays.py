from fastapi import APIRouter

from api import jobs
from api.http.access import RUN
from api.http.deps import Wired
from api.jobs import Job
from api.jobs.kinds import replay

router = APIRouter(prefix="/v1", tags=["Replays"])


@router.post("/replays", status_code=202, dependencies=[RUN])
def start_replay(wiring: Wired, request: replay.Request) -> Job:
    """Sample each arm at a branch point, and say whether the decision changed."""
    return jobs.submit(wiring, "replay", request)
