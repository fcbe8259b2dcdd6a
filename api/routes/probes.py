from fastapi import APIRouter, Request, Response

from api import jobs
from api.http.access import READ, RUN, WRITE, require
from api.http.deps import Limit, Wired
from api.jobs import Job
from api.jobs.kinds import generate_probes, probes
from api.paging import Page, page_of
from api.tokens import Scope
from api.work import Work
from probes.reconstruction import Probe, stored
from probes.reconstruction.probe import Edit, ProbeFile, Review
from replayer.estimate import Estimate

router = APIRouter(prefix="/v1/probes", tags=["Probes"])


@router.get("", dependencies=[READ])
def list_probes(
    wiring: Wired,
    session: str | None = None,
    review: Review | None = None,
    after: str = "",
    limit: Limit = 100,
) -> Page[Probe]:
    found = stored.list_probes(wiring.store, [session] if session else [], review, after, limit + 1)
    return page_of(found, limit, lambda probe: probe.id)


@router.post("", dependencies=[READ], responses={202: {"model": Job}})
def generate(
    wiring: Wired, request: generate_probes.Request, http: Request, response: Response
) -> generate_probes.Generated | Estimate | Job:
    """Generate a session's probes. It needs the scope `write` or, as a job with a `model`, `run`."""
    require(http, Scope.RUN if request.model else Scope.WRITE)
    if not request.model:
        return generate_probes.run(request, Work(wiring, request))
    response.status_code = 202
    return jobs.submit(wiring, "generate_probes", request)


@router.put("", dependencies=[READ, WRITE])
def put_probes(wiring: Wired, file: ProbeFile) -> Page[Probe]:
    """Store probes that were written or reviewed elsewhere, in place of those with their ids."""
    return Page(items=stored.put_probes(wiring.store, file.probes))


@router.post("/runs", status_code=202, dependencies=[RUN])
def start_run(wiring: Wired, request: probes.Request) -> Job:
    """Ask a session's probes on the compacted history, and on the baseline as a control."""
    return jobs.submit(wiring, "probes", request)


@router.get("/{probe}", dependencies=[READ])
def read_probe(wiring: Wired, probe: str) -> Probe:
    return stored.find_probe(wiring.store, probe)


@router.patch("/{probe}", dependencies=[READ, WRITE])
def review_probe(wiring: Wired, probe: str, edit: Edit) -> Probe:
    """Accept, reject or reword a probe."""
    return stored.edit_probes(wiring.store, [probe], edit)[0]
