"""Runs, kept in the database: one has progress, can be cancelled and survives a restart."""

import re
import secrets
import time
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Index, Text, func, insert, select, update
from sqlmodel import Field

from ledger.clock import now
from ledger.codec import Json
from ledger.errors import Busy, LedgerError, NotFound
from ledger.store.erase import erased_since
from ledger.store.tables import Base, JsonBytes
from ledger.wiring import Wiring
from probes.options import Options
from probes.work import Work
from replayer.samples import Spent, spent

MAX_QUEUED = 100

State = Literal["queued", "running", "done", "failed", "cancelled"]


class JobProgress(BaseModel):
    what: str
    done: int
    total: int | None
    since: str | None = None
    """When it last got further."""


class Job(Base, table=True):
    __tablename__ = "jobs"
    __table_args__ = (Index("jobs_state", "state", "id"),)

    id: str = Field(primary_key=True)
    """Ids sort by age."""
    kind: str
    state: State = Field(sa_type=Text)
    session: str | None = None
    """Null for a job over several sessions, whose result may quote any of them."""
    created: str
    updated: str
    request: Json | None = Field(None, sa_type=JsonBytes)
    progress: JobProgress | None = Field(None, sa_type=JsonBytes)
    result: Json | None = Field(None, sa_type=JsonBytes)
    """The command's document, once the job is done."""
    error: str | None = Field(None, sa_type=JsonBytes)
    account: str | None = Field(None, exclude=True)
    attempts: int = Field(0, exclude=True)
    lease: str | None = Field(None, exclude=True)

    @property
    def is_estimate(self) -> bool:
        return bool(self.request and self.request.get("dry_run"))


jobs = Job.__table__


def submit(wiring: Wiring, kind: str, options: Options, account: str = "job") -> Job:
    """Queue a job. What it spends is charged to `account/id`."""
    options.complete_ids(wiring)
    options.check(wiring)
    if options.model:
        _ = Work(wiring, options).sampler  # Refuses what is no model name.
    row = _row(kind, options)
    with wiring.store.database.write() as connection:
        waiting = connection.execute(select(func.count()).where(jobs.c.state == "queued")).scalar_one()
        if waiting >= MAX_QUEUED:
            raise Busy(f"{MAX_QUEUED} jobs are already queued; wait for some, or cancel them")
        connection.execute(insert(jobs).values(**row, state="queued", account=f"{account}/{row['id']}"))
    return find(wiring, row["id"])


def keep(
    wiring: Wiring, kind: str, options: Options, result: BaseModel | LedgerError, started: str | None = None
) -> None:
    """Keep the result of a run that had no job as a finished one, so that the web app shows it too."""
    if isinstance(result, LedgerError):
        row = _row(kind, options) | {"state": "failed", "error": str(result)}
    else:
        row = _row(kind, options) | {"state": "done", "result": result.model_dump(mode="json", by_alias=True)}
    with wiring.store.database.write() as connection:
        # After an erasure during the run, the result may quote what went.
        if not erased_since(connection, options.only_session, started or wiring.started):
            connection.execute(insert(jobs).values(row))


def find(wiring: Wiring, job_id: str) -> Job:
    with wiring.store.database.read() as connection:
        found = Job.fetch(connection, select(jobs).where(jobs.c.id == _hex(job_id)))
    if not found:
        raise NotFound(f"there is no job {job_id[:80]!r}; `turnledger jobs` lists them")
    return found[0]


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
        return Job.fetch(connection, query.order_by(jobs.c.id.desc()).limit(limit))


def cancel(wiring: Wiring, job_id: str) -> Job:
    """A job that has ended stays as it is. The samples of a cancelled one stay stored."""
    unfinished = update(jobs).where(jobs.c.id == _hex(job_id), jobs.c.state.in_(["queued", "running"]))
    with wiring.store.database.write() as connection:
        connection.execute(unfinished.values(state="cancelled", updated=now()))
    return find(wiring, job_id)


def spent_by(wiring: Wiring, job: Job) -> Spent:
    """So far, and over all its attempts."""
    return spent(wiring.store.database, job.account) if job.account else Spent(0, 0.0)


def _hex(job_id: str) -> str:
    return job_id if re.fullmatch(r"[0-9a-f]+", job_id) else ""


def _row(kind: str, options: Options) -> dict[str, Any]:
    return {
        "id": f"{time.time_ns() // 1000:014x}{secrets.token_hex(4)}",
        "kind": kind,
        "session": options.only_session,
        "created": now(),
        "updated": now(),
        "attempts": 0,
        "request": options.model_dump(mode="json", by_alias=True, exclude_unset=True),
    }
