"""Ask a session's reconstruction probes at its compactions."""

from collections.abc import Iterable, Iterator

from pydantic import Field

from api.jobs.fields import Meanings
from api.services.audit import meanings_in
from api.work import ModelOptions, Work
from ledger.clock import now
from ledger.context import Log
from ledger.errors import BadInput
from ledger.store import Store
from ledger.wiring import Wiring
from probes.asking import Inquiry
from probes.reconstruction import Probe, ProbeResult, derive_probes, grade, list_probes
from probes.reconstruction.run import SAMPLES, Setting, request_for, run_setting, settings
from probes.reconstruction.stored import add_probes, check_sources
from replayer.estimate import Estimate, estimate
from replayer.request import Request as ModelRequest
from replayer.usage import Usage


class Request(ModelOptions, title="RunProbesRequest"):
    session: str
    compaction: int | None = Field(None, ge=1, description="One compaction's seq. Default: each.")
    accepted: bool = Field(False, description="Leave out the probes that nobody has reviewed.")
    samples: int = Field(SAMPLES, ge=1, le=25, description="Replies on each history for a probe that fails.")
    probes: list[Probe] | None = Field(None, max_length=10_000, description="Default: the stored ones.")
    meanings: Meanings = None


class ProbeRun(Usage):
    items: list[ProbeResult]

    @property
    def failed(self) -> bool:
        return any(item.failed for item in self.items)


def check(request: Request, wiring: Wiring) -> None:
    compactions = [snapshot.seq for snapshot in wiring.store.snapshots(request.session)]
    if not compactions:
        raise BadInput(
            f"session {request.session!r} has no compaction; `turnledger gate --compactor` can try one"
        )
    if request.compaction not in (None, *compactions):
        raise BadInput(f"event {request.compaction} is not a compaction; `turnledger snapshots` lists them")
    check_sources(wiring.store, [each for each in request.probes or () if each.session == request.session])


def run(request: Request, work: Work) -> ProbeRun | Estimate:
    check(request, work.wiring)
    read_at, log = now(), work.wiring.store.load(request.session)
    reviews = ("accepted",) if request.accepted else ("accepted", "pending")
    probes = [each for each in _probes(request, work.wiring.store, log, read_at) if each.review in reviews]
    found = settings(log, probes, request.compaction)
    if request.dry_run:
        return estimate(work.sampler, _planned(found, request.samples))
    inquiry = Inquiry(work.sampler)
    results = [result for setting in found for result in run_setting(inquiry, setting, request.samples)]
    return ProbeRun(items=results, **dict(inquiry.usage()))


def _probes(request: Request, store: Store, log: Log, read_at: str) -> list[Probe]:
    """The given probes, or else the stored ones and those that need no model."""
    if request.probes is not None:
        return [probe for probe in request.probes if probe.session == log.session]
    derived = derive_probes(log, meanings_in() if request.meanings is None else request.meanings)
    current = derived if request.dry_run else add_probes(store, derived, read_at)
    return list({probe.id: probe for probe in [*current, *list_probes(store, [log.session])]}.values())


def _planned(found: Iterable[Setting], samples: int) -> Iterator[tuple[ModelRequest, int]]:
    for setting in found:
        if setting.context.opaque:
            continue
        for probe in {probe.question: probe for probe in setting.probes}.values():
            yield request_for(probe, setting.context), samples
            yield request_for(probe, setting.baselines[0]), samples
        for probe in setting.probes:
            yield grade.request_for(probe, "", probe.answer), 2 * samples
