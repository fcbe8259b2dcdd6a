"""A job's result as the document that its command returned."""

from functools import cache
from typing import Any, get_type_hints

from pydantic import BaseModel, TypeAdapter

from api.jobs import Job
from api.jobs.queue import kind_named


def document_of(job: Job) -> BaseModel | None:
    return None if job.result is None else _reader(job.kind).validate_python(job.result)


def is_estimate(job: Job) -> bool:
    return bool(job.request and job.request.get("dry_run"))


@cache
def _reader(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(kind_named(kind).run)["return"])
