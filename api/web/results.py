"""A job's result as the document that its command returned."""

from functools import cache
from typing import get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError

from api.jobs import Job
from api.jobs.queue import kind_named


def document_of(job: Job) -> BaseModel | None:
    """None without a result, and for one that another version stored in another form."""
    try:
        return _reader(job.kind).validate_python(job.result)
    except ValidationError:
        return None


def is_estimate(job: Job) -> bool:
    return bool(job.request and job.request.get("dry_run"))


@cache
def _reader(kind: str) -> TypeAdapter[BaseModel]:
    return TypeAdapter(get_type_hints(kind_named(kind).run)["return"])
