"""Run queued jobs, each under a lease. When a worker dies the lease ends, and another takes the job up."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from sqlalchemy import and_, or_, select, update

from ledger.clock import now
from ledger.codec import Json
from ledger.errors import LedgerError, Unavailable
from ledger.wiring import Wiring
from probes.analysis import analyses
from probes.jobs import Job, jobs
from probes.work import Work

JOBS_AT_ONCE = 2
POLL_SECONDS = 0.5
LEASE_SECONDS = 10
RENEW_SECONDS = 0.5
MAX_ATTEMPTS = 10

logger = logging.getLogger("turnledger")


class Interrupted(BaseException):
    """The job was cancelled or taken over, or the server is stopping. No handler of errors may swallow it."""


def run(wiring: Wiring, stop: threading.Event) -> None:
    with ThreadPoolExecutor(JOBS_AT_ONCE) as pool:
        for slot in [pool.submit(_take_jobs, wiring, stop) for _ in range(JOBS_AT_ONCE)]:
            slot.result()


def _take_jobs(wiring: Wiring, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            if run_next(wiring, stop):
                continue
        except Exception as error:  # The supervisor would not hear of it until every slot had failed.
            logger.error("cannot take jobs: %s", error, exc_info=not isinstance(error, Unavailable))
        stop.wait(POLL_SECONDS)


def run_next(wiring: Wiring, stop: threading.Event | None = None) -> bool:
    """Run the oldest job that is waiting, and tell whether there was one."""
    job = _claim(wiring)
    if job is not None:
        _Run(wiring, job, stop or threading.Event()).supervise()
    return job is not None


def _claim(wiring: Wiring) -> Job | None:
    waiting = or_(jobs.c.state == "queued", and_(jobs.c.state == "running", jobs.c.lease < now()))
    with wiring.store.database.read() as connection:
        oldest = connection.scalar(select(jobs.c.id).where(waiting).order_by(jobs.c.id).limit(1))
    if oldest is None:
        return None
    claim = update(jobs).where(jobs.c.id == oldest, waiting)
    claim = claim.values(state="running", attempts=jobs.c.attempts + 1, lease=now(LEASE_SECONDS))
    with wiring.store.database.write() as connection:
        return next(iter(Job.fetch(connection, claim.returning(jobs))), None)


class _Run:
    def __init__(self, wiring: Wiring, job: Job, stop: threading.Event) -> None:
        self.wiring, self.job, self.stop = wiring, job, stop
        self.interrupted = threading.Event()
        self.progress: Json | None = None
        self.outcome: dict[str, Any] = {"state": "queued"}

    def supervise(self) -> None:
        thread = threading.Thread(target=self._work, name=f"job {self.job.id}", daemon=True)
        thread.start()
        try:
            while thread.is_alive() and not self.stop.is_set():
                if not self._update(lease=now(LEASE_SECONDS), progress=self.progress):
                    return
                thread.join(RENEW_SECONDS)
            self._update(**self.outcome, progress=self.progress)
        finally:
            self.interrupted.set()

    def _work(self) -> None:
        try:
            if self.job.attempts > MAX_ATTEMPTS:
                raise Unavailable(f"the job was interrupted {MAX_ATTEMPTS} times; submit it again")
            analysis = analyses()[self.job.kind]
            options = analysis.options.model_validate(self.job.request)
            work = Work(self.wiring, options, self._report, self.job.account, self.job.created)
            result = analysis.perform(options, work)
            self.outcome = {"state": "done", "result": result.model_dump(mode="json", by_alias=True)}
        except Interrupted:
            pass
        except LedgerError as error:
            self.outcome = {"state": "failed", "error": str(error)}
        except Exception:
            logger.exception("job %s failed", self.job.id)
            self.outcome = {"state": "failed", "error": "an internal error; the server's log has it"}

    def _report(self, what: str, done: int, total: int | None) -> None:
        if self.interrupted.is_set():
            raise Interrupted
        last = self.progress
        since = last["since"] if last and (last["what"], last["done"]) == (what, done) else now()
        self.progress = {"what": what, "done": done, "total": total, "since": since}

    def _update(self, **values: Any) -> bool:
        """False once the job is no longer this run's: the attempt's number fences a former holder out."""
        mine = (jobs.c.id == self.job.id, jobs.c.attempts == self.job.attempts, jobs.c.state == "running")
        with self.wiring.store.database.write() as connection:
            return bool(
                connection.execute(update(jobs).where(*mine).values(**values, updated=now())).rowcount
            )
