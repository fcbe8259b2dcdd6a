from fastapi import APIRouter

from api.http.access import READ, RUN
from api.http.deps import Limit, SessionFilter, Wired
from api.paging import Page, page_of
from probes import jobs
from probes.jobs import Job

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"])


@router.get("", dependencies=[READ])
def list_jobs(
    wiring: Wired, after: str = "", limit: Limit = 100, kind: str | None = None, session: SessionFilter = None
) -> Page[Job]:
    """The newest first, without requests and results."""
    return page_of(jobs.listed(wiring, after, limit + 1, kind, session), limit, lambda job: job.id)


@router.get("/{job}", dependencies=[READ])
def read_job(wiring: Wired, job: str) -> Job:
    return jobs.find(wiring, job)


@router.delete("/{job}", dependencies=[RUN])
@router.post("/{job}/cancel", dependencies=[RUN])
def cancel_job(wiring: Wired, job: str) -> Job:
    """Stop a queued or running job. Its samples stay stored."""
    # The scope `run` alone reads nothing, and a job that has ended is returned as it is.
    return jobs.cancel(wiring, job).model_copy(update={"request": None, "result": None, "error": None})
