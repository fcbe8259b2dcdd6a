"""Submit, read and cancel jobs."""

import importlib
import re
import secrets
import time
from types import ModuleType
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Row, func, insert, select, update

from api.jobs.table import jobs
from api.work import ModelOptions, Work
from ledger.clock import now
from ledger.codec import Json, loads
from ledger.errors import Busy, NotFound
from ledger.store.erase import erased_since
from ledger.wiring import Wiring
from replayer.samples import Spent, spent

MAX_QUEUED = 100

State = Literal["queued", "running", "done", "failed", "cancelled"]


class JobProgress(BaseModel):
    what: str
    done: int
    total: int | None


class Job(BaseModel):
    id: str
    kind: str
    state: State
    session: str | None = None
    created: str
    updated: str
    request: Json | None = None
    progress: JobProgress | None = None
    result: Json | None = None
    """The command's document, once the job is done."""
    error: str | None = None


def kind_named(kind: str) -> ModuleType:
    return importlib.import_module(f"api.jobs.kinds.{kind}")


def submit(wiring: Wiring, kind: str, request: ModelOptions, account: str = "job") -> Job:
    """Queue a job. What it spends is charged to `account/id`."""
    if check := getattr(kind_named(kind), "check", None):
        check(request, wiring)
    elif session := _session_of(request):
        wiring.store.session(session)
    if request.model:
        _ = Work(wiring, request).sampler  # Refuses what is no model name.
    row = _row(kind, request)
    with wiring.store.database.write() as connection:
        waiting = connection.execute(select(func.count()).where(jobs.c.state == "queued")).scalar_one()
        if waiting >= MAX_QUEUED:
            raise Busy(f"{MAX_QUEUED} jobs are already queued; wait for some, or cancel them")
        connection.execute(insert(jobs).values(**row, state="queued", account=f"{account}/{row['id']}"))
    return find(wiring, row["id"])


def keep(wiring: Wiring, kind: str, request: ModelOptions, result: BaseModel) -> None:
    """Keep a command's result as a finished job, so that the web app shows it too."""
    if not request.dry_run:
        row = _row(kind, request) | {
            "state": "done",
            "result": result.model_dump_json(by_alias=True).encode(),
        }
        with wiring.store.database.write() as connection:
            if not erased_since(connection, _session_of(request), wiring.started):  # It may quote what went.
                connection.execute(insert(jobs).values(row))


def find(wiring: Wiring, job_id: str) -> Job:
    with wiring.store.database.read() as connection:
        row = connection.execute(select(jobs).where(jobs.c.id == _hex(job_id))).first()
    if row is None:
        raise NotFound(f"there is no job {job_id[:80]!r}; `turnledger jobs` lists them")
    return _job(row)


def listed(
    wiring: Wiring,
    after: str = "",
    limit: int | None = None,
    kind: str | None = None,
    session: str | None = None,
) -> list[Job]:
    """The newest first, without their requests and results, which can be large."""
    query = select(*(column for column in jobs.c if column.name not in ("request", "result")))
    if after:
        query = query.where(jobs.c.id < _hex(after))
    for column, wanted in ((jobs.c.kind, kind), (jobs.c.session, session)):
        if wanted is not None:
            query = query.where(column == wanted.replace("\0", ""))
    with wiring.store.database.read() as connection:
        return [_job(row) for row in connection.execute(query.order_by(jobs.c.id.desc()).limit(limit))]


def cancel(wiring: Wiring, job_id: str) -> Job:
    """A job that has ended stays as it is. The samples of a cancelled one stay stored."""
    unfinished = update(jobs).where(jobs.c.id == _hex(job_id), jobs.c.state.in_(["queued", "running"]))
    with wiring.store.database.write() as connection:
        connection.execute(unfinished.values(state="cancelled", updated=now()))
    return find(wiring, job_id)


def spent_by(wiring: Wiring, job_id: str) -> Spent:
    """So far, and over all its attempts."""
    with wiring.store.database.read() as connection:
        account = connection.scalar(select(jobs.c.account).where(jobs.c.id == _hex(job_id)))
    return spent(wiring.store.database, account) if account else Spent(0, 0.0)


def _hex(job_id: str) -> str:
    return job_id if re.fullmatch(r"[0-9a-f]+", job_id) else ""


def _session_of(request: ModelOptions) -> str | None:
    several: list[str] = getattr(request, "sessions", None) or []
    session: str | None = several[0] if len(several) == 1 else getattr(request, "session", None)
    return session


def _row(kind: str, request: ModelOptions) -> dict[str, Any]:
    return {
        "id": f"{time.time_ns() // 1000:014x}{secrets.token_hex(4)}",
        "kind": kind,
        "session": _session_of(request),
        "created": now(),
        "updated": now(),
        "attempts": 0,
        "request": request.model_dump_json(by_alias=True, exclude_unset=True).encode(),
    }


def _job(row: Row[Any]) -> Job:
    fields = {
        name: loads(value) if isinstance(value, bytes) else value for name, value in row._mapping.items()
    }
    return Job.model_validate(fields)
