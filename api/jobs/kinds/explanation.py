"""Explain the decision at one branch point."""

from pydantic import Field

from api.jobs.compare_options import PointOptions, check_point
from api.work import Work
from ledger.wiring import Wiring
from probes.comparison.points import chosen_point
from probes.explain.document import Explanation
from probes.explain.run import estimate_explanation, explain
from probes.explain.symptom import find_call
from replayer.estimate import Estimate


class Request(PointOptions, title="ExplanationRequest"):
    session: str
    at: int | None = Field(None, ge=0, description="Default: the first choice after the latest compaction.")
    call: str | None = Field(None, min_length=1, description="The id of the tool call that went wrong.")
    judge: bool = Field(False, description="Let the model settle whether two wordings decide the same.")


def check(request: Request, wiring: Wiring) -> None:
    check_point(wiring, request.session, request.at)


def run(request: Request, work: Work) -> Explanation | Estimate:
    log = work.wiring.store.load(request.session)
    at, call = find_call(log, request.call, request.at) if request.call else (request.at, None)
    point = chosen_point(log, at, request.setup)
    if request.dry_run:
        return estimate_explanation(work.sampler, point)
    return explain(work.sampler, point, call, request.judge)
