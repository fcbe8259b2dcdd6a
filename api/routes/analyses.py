"""The route that starts each analysis, and the few that only read."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from api.http.access import READ, RUN, require
from api.http.deps import SessionId, Wired
from api.tokens import Scope
from ledger.rules import PRESETS, Preset, Rule, with_presets
from probes import jobs
from probes.advice.proposal import Advice
from probes.advice.run import AdviceRequest, advise
from probes.analysis import Analysis, analyses
from probes.audit import Audit
from probes.audit.follow import LIMIT
from probes.audit.run import audit_stored
from probes.jobs import Job
from probes.options import Options
from probes.repeats.options import RepeatsOptions
from probes.repeats.result import Repeats
from probes.repeats.run import REPEATS
from probes.work import Work
from replayer.estimate import Estimate

router = APIRouter(prefix="/v1", tags=["Analyses"])


@router.get("/presets", dependencies=[READ], response_model_exclude_defaults=True)
def list_presets() -> dict[Preset, list[Rule]]:
    return {name: with_presets((), [name]) for name in PRESETS}


@router.get("/sessions/{session}/audit", dependencies=[READ])
def read_audit(
    wiring: Wired,
    session: SessionId,
    limit: Annotated[
        int, Query(ge=1, le=1000, description="The usual number of items for a compaction.")
    ] = LIMIT,
) -> Audit:
    """What each compaction kept, weakened or lost. It calls no model."""
    return audit_stored(wiring, session, limit)


@router.get("/repeats", dependencies=[READ])
def read_repeats(
    wiring: Wired,
    project: Annotated[str | None, Query(description="Its path, or the last part of that.")] = None,
    since: Annotated[str | None, Query(description="A span such as 30d, or a date.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Repeats:
    """What the person keeps having to say. It calls no model and reads no file."""
    options = RepeatsOptions.validated({"project": project, "since": since, "limit": limit})
    return REPEATS.run(options, Work(wiring, options))


@router.post("/advice", dependencies=[READ])
def give_advice(wiring: Wired, request: AdviceRequest) -> Advice:
    """Group the failures so far, and propose a compactor. It calls no model and changes nothing."""
    return advise(wiring, request)


def _add(analysis: Analysis[Any, Any]) -> None:
    def start(wiring: Wired, options: Options, request: Request) -> Response:
        if options.calls_model or not analysis.without_model:
            require(request, Scope.RUN)
            return _json(jobs.submit(wiring, analysis.name, options), 202)
        require(request, analysis.without_model)
        # A token that may only read leaves no run behind.
        may_keep = request.state.caller.scopes & {Scope.RUN, Scope.WRITE}
        perform = analysis.perform_and_keep if may_keep else analysis.perform
        return _json(perform(options, Work(wiring, options)), 200)

    start.__annotations__["options"] = analysis.options
    as_job = {"model": Job, "description": "Where it calls a model. That needs the scope `run`."}
    answers: dict[str, Any] = (
        {
            "dependencies": [READ],
            "response_model": analysis.result | Estimate | Job,
            "responses": {202: as_job},
        }
        if analysis.without_model
        else {"dependencies": [RUN], "response_model": Job, "status_code": 202}
    )
    router.post(analysis.route, name=f"start_{analysis.name}", description=analysis.summary, **answers)(start)


def _json(document: BaseModel, status: int) -> Response:
    # Written directly, since FastAPI would first validate each of up to a million violations.
    return Response(document.model_dump_json(by_alias=True), status, media_type="application/json")


for each in analyses().values():
    _add(each)
