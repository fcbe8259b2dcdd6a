"""A job's result as the document that its command returned."""

from functools import cache
from typing import get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError

from api.jobs import Job
from api.jobs.kinds.probes import ProbeRun
from api.jobs.queue import kind_named
from probes.check import CheckReport


def document_of(job: Job) -> BaseModel | None:
    """None without a result, and for one that another version stored in another form."""
    try:
        return _reader(job.kind).validate_python(job.result)
    except ValidationError:
        return None


def is_estimate(job: Job) -> bool:
    return bool(job.request and job.request.get("dry_run"))


def verdict_of(result: CheckReport | ProbeRun) -> str:
    """These two state none. What could not be judged is never a pass."""
    if isinstance(result, CheckReport):
        failed, passed = result.violated, any(rule.passed for rule in result.rules)
        doubtful = any(rule.undecided for rule in result.rules)
    else:
        failed, passed = result.failed, any(probe.outcome == "correct" for probe in result.items)
        doubtful = any(probe.error for probe in result.items)
    return "fail" if failed else "pass" if passed and not doubtful else "inconclusive"


def outcome_of(job: Job) -> str:
    """One word for a list: the verdict where there is one, or else the job's state."""
    document = document_of(job) if job.kind in ("check", "probes") else None
    if isinstance(document, CheckReport | ProbeRun):
        return verdict_of(document)
    result = job.result or {}
    return str(result.get("verdict") or result.get("finding") or job.state)


@cache
def _reader(kind: str) -> TypeAdapter[BaseModel]:
    return TypeAdapter(get_type_hints(kind_named(kind).run)["return"])
