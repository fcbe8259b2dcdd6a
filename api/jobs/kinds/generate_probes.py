"""Generate reconstruction probes and store them for review. A model adds more only where one is named."""

from pydantic import Field

from api.jobs.fields import Meanings
from api.services.audit import meanings_in
from api.work import ModelOptions, Work
from ledger.clock import now
from ledger.errors import BadInput
from ledger.wiring import Wiring
from probes.asking import Inquiry
from probes.reconstruction import Probe, derive_probes
from probes.reconstruction.propose import parts, propose_probes, request_for
from probes.reconstruction.stored import add_probes
from replayer.estimate import Estimate, estimate
from replayer.usage import Usage


class Request(ModelOptions, title="GenerateProbesRequest"):
    session: str
    at: int | None = Field(
        None, ge=1, description="Default: each compaction, or the end where there is none."
    )
    meanings: Meanings = None


class Generated(Usage):
    items: list[Probe]
    dropped: int = 0
    """Probes of the model's that quote what is not in the history, or give their answer away."""


def check(request: Request, wiring: Wiring) -> None:
    events = wiring.store.session(request.session).events
    if (request.at or 0) > events:
        raise BadInput(f"session {request.session!r} has {events} events, so `at` must be from 1 to {events}")


def run(request: Request, work: Work) -> Generated | Estimate:
    check(request, work.wiring)
    store, read_at = work.wiring.store, now()
    log = store.load(request.session)
    probes = derive_probes(log, meanings_in() if request.meanings is None else request.meanings, request.at)
    if not request.model:
        return Generated(items=probes if request.dry_run else add_probes(store, probes, read_at))
    if request.dry_run:
        return estimate(work.sampler, ((request_for(part), 1) for part in parts(log, request.at)))
    inquiry = Inquiry(work.sampler)
    proposed, dropped = propose_probes(inquiry, log, request.at)
    items = add_probes(store, [*probes, *proposed], read_at)
    return Generated(items=items, dropped=dropped, **dict(inquiry.usage()))
