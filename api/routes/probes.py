from fastapi import APIRouter

from api.http.access import READ, WRITE
from api.http.deps import Limit, SessionFilter, Wired
from api.paging import Page, page_of
from probes.reconstruction import Probe, stored
from probes.reconstruction.probe import Edit, ProbeFile, Review

router = APIRouter(prefix="/v1/probes", tags=["Probes"])


@router.get("", dependencies=[READ])
def list_probes(
    wiring: Wired,
    session: SessionFilter = None,
    review: Review | None = None,
    after: str = "",
    limit: Limit = 100,
) -> Page[Probe]:
    found = stored.list_probes(wiring.store, [session] if session else [], review, after, limit + 1)
    return page_of(found, limit, lambda probe: probe.id)


@router.put("", dependencies=[READ, WRITE])
def put_probes(wiring: Wired, file: ProbeFile) -> Page[Probe]:
    """Store probes that were written or reviewed elsewhere, in place of those with their ids."""
    return Page(items=stored.put_probes(wiring.store, file.probes))


@router.get("/{probe}", dependencies=[READ])
def read_probe(wiring: Wired, probe: str) -> Probe:
    return stored.find_probe(wiring.store, probe)


@router.patch("/{probe}", dependencies=[READ, WRITE])
def review_probe(wiring: Wired, probe: str, edit: Edit) -> Probe:
    """Accept, reject or reword a probe."""
    return stored.edit_probes(wiring.store, [probe], edit)[0]
