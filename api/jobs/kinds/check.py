"""Judge recorded responses against rules."""

import probes.check
from api.jobs.check_options import CheckOptions
from api.work import Work
from ledger.wiring import Wiring
from probes.check import CheckReport
from replayer.estimate import Estimate


class Request(CheckOptions, title="CheckRequest"):
    pass


def check(request: Request, wiring: Wiring) -> None:
    request.chosen(wiring)


def run(request: Request, work: Work) -> CheckReport | Estimate:
    if request.dry_run:
        return request.estimate(work)
    sessions = request.chosen(work.wiring)
    return probes.check.check(
        work.wiring.store, sessions, request.all_rules, request.judge(work), work.progress
    )
