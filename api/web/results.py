"""A job as the pages show it."""

from collections.abc import Mapping

from api.web.filters import named
from ledger.store import SessionInfo
from probes.analysis import analyses
from probes.jobs import Job
from probes.result import Result, counted
from replayer.estimate import Estimate


def title_of(kind: str) -> str:
    return analyses()[kind].title if kind in analyses() else kind


def document_of(job: Job) -> Result | Estimate | None:
    return analyses()[job.kind].result_of(job) if job.kind in analyses() else None


def outcome_of(job: Job) -> str:
    """One word for a list."""
    return document.outcome if isinstance(document := document_of(job), Result) else job.state


def subject_of(job: Job, infos: Mapping[str, SessionInfo]) -> str:
    """The sessions that it ran on, in a few words."""
    request = job.request or {}
    if job.session:
        return named(infos[job.session])
    if request.get("all"):
        return "all sessions"
    return counted(len(chosen), "session") if (chosen := request.get("sessions")) else ""
