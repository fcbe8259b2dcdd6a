"""Audit sessions with a model."""

from pydantic import Field

from api.jobs.fields import Meanings, Sessions
from api.services.audit import judge_logs, meanings_in, stored_logs
from api.work import ModelOptions, Work
from ledger.wiring import Wiring
from probes.audit import Audit
from replayer.estimate import Estimate


class Request(ModelOptions, title="AuditRequest"):
    sessions: Sessions = Field(min_length=1)
    meanings: Meanings = None


def check(request: Request, wiring: Wiring) -> None:
    for session in request.sessions:
        wiring.store.session(session)


def run(request: Request, work: Work) -> Audit | Estimate:
    meanings = meanings_in() if request.meanings is None else request.meanings
    return judge_logs(stored_logs(work.wiring, request.sessions), meanings, work)
