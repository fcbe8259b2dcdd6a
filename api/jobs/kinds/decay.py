"""Measure how rules decay in recorded sessions."""

from pydantic import Field

from api.jobs.check_options import CheckOptions
from api.work import Work
from ledger.wiring import Wiring
from probes.decay import DecayReport, Unit, decay
from replayer.estimate import Estimate


class Request(CheckOptions, title="DecayRequest"):
    threshold: float = Field(0.5, gt=0, lt=1, description="The level of compliance that ends the safe depth.")
    unit: Unit = "turn"


def check(request: Request, wiring: Wiring) -> None:
    request.chosen(wiring)


def run(request: Request, work: Work) -> DecayReport | Estimate:
    if request.dry_run:
        return request.estimate(work)
    return decay(
        work.wiring.store,
        request.chosen(work.wiring),
        request.all_rules,
        threshold=request.threshold,
        unit=request.unit,
        sampler=request.judge(work),
        progress=work.progress,
    )
