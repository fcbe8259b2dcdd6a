from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from api import jobs
from api.http.access import READ, RUN, require
from api.http.deps import Wired
from api.jobs import Job
from api.jobs.check_options import CheckOptions
from api.jobs.kinds import check, decay, experiment
from api.jobs.queue import kind_named
from api.tokens import Scope
from api.work import Work
from ledger.rules import PRESETS, Preset, Rule, with_presets
from ledger.wiring import Wiring
from probes.check import CheckReport
from probes.decay import DecayReport
from replayer.estimate import Estimate

router = APIRouter(prefix="/v1", tags=["Rules"])

_AS_JOB = {"model": Job, "description": "With a `judge` rule or a `model`. It needs the scope `run`."}


@router.get("/presets", dependencies=[READ], response_model_exclude_defaults=True)
def list_presets() -> dict[Preset, list[Rule]]:
    return {name: with_presets((), [name]) for name in PRESETS}


@router.post("/checks", dependencies=[READ], response_model=CheckReport | Estimate, responses={202: _AS_JOB})
def run_check(wiring: Wired, request: check.Request, http: Request) -> Response:
    """Judge recorded responses against rules."""
    return _now_or_as_job(wiring, "check", request, http)


@router.post("/decay", dependencies=[READ], response_model=DecayReport | Estimate, responses={202: _AS_JOB})
def run_decay(wiring: Wired, request: decay.Request, http: Request) -> Response:
    """Measure each rule's compliance by depth, and how long a session is safe."""
    return _now_or_as_job(wiring, "decay", request, http)


@router.post("/experiments", status_code=202, dependencies=[RUN])
def start_experiment(wiring: Wired, request: experiment.Request) -> Job:
    """Measure on a model how rules decay, with and without added tool schemas."""
    return jobs.submit(wiring, "experiment", request)


def _now_or_as_job(wiring: Wiring, kind: str, request: CheckOptions, http: Request) -> Response:
    if not request.calls_model:
        return _json(kind_named(kind).run(request, Work(wiring, request)), 200)
    require(http, Scope.RUN)
    return _json(jobs.submit(wiring, kind, request), 202)


def _json(document: BaseModel, status: int) -> Response:
    # Written directly, since FastAPI would first validate each of up to a million violations.
    return Response(document.model_dump_json(by_alias=True), status, media_type="application/json")
