"""Run a job under a lease. When its worker dies the lease ends, and another worker takes the job up."""

import logging
import threading
from typing import Any

from sqlalchemy import Row, and_, or_, select, update

from api.jobs.queue import kind_named
from api.jobs.table import jobs
from api.work import Work
from ledger.clock import now
from ledger.codec import dumps
from ledger.errors import LedgerError, Unavailable
from ledger.wiring import Wiring

LEASE_SECONDS = 10
RENEW_SECONDS = 0.5
MAX_ATTEMPTS = 10

logger = logging.getLogger("turnledger")


class Interrupted(BaseException):
    """The job was cancelled or taken over, or the server is stopping. No handler of errors may swallow it."""


def run_next(wiring: Wiring, stop: threading.Event | None = None) -> bool:
    """Run the oldest job that is waiting, and tell whether there was one."""
    row = _claim(wiring)
    if row is not None:
        _Run(wiring, row, stop or threading.Event()).supervise()
    return row is not None


def _claim(wiring: Wiring) -> Row[Any] | None:
    waiting = or_(jobs.c.state == "queued", and_(jobs.c.state == "running", jobs.c.lease < now()))
    with wiring.store.database.read() as connection:
        oldest = connection.scalar(select(jobs.c.id).where(waiting).order_by(jobs.c.id).limit(1))
    if oldest is None:
        return None
    claim = update(jobs).where(jobs.c.id == oldest, waiting)
    claim = claim.values(state="running", attempts=jobs.c.attempts + 1, lease=now(LEASE_SECONDS))
    with wiring.store.database.write() as connection:
        return connection.execute(claim.returning(jobs)).first()


class _Run:
    def __init__(self, wiring: Wiring, row: Row[Any], stop: threading.Event) -> None:
        self.wiring, self.row, self.stop = wiring, row, stop
        self.interrupted = threading.Event()
        self.progress: bytes | None = None
        self.outcome: dict[str, Any] = {"state": "queued"}

    def supervise(self) -> None:
        thread = threading.Thread(target=self._work, name=f"job {self.row.id}", daemon=True)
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
            if self.row.attempts > MAX_ATTEMPTS:
                raise Unavailable(f"the job was interrupted {MAX_ATTEMPTS} times; submit it again")
            kind = kind_named(self.row.kind)
            request = kind.Request.model_validate_json(self.row.request)
            work = Work(
                self.wiring, request, self._report, account=self.row.account, started=self.row.created
            )
            result = kind.run(request, work)
            self.outcome = {"state": "done", "result": result.model_dump_json(by_alias=True).encode()}
        except Interrupted:
            pass
        except LedgerError as error:
            self.outcome = {"state": "failed", "error": dumps(str(error))}
        except Exception:
            logger.exception("job %s failed", self.row.id)
            self.outcome = {"state": "failed", "error": dumps("an internal error; the server's log has it")}

    def _report(self, what: str, done: int, total: int | None) -> None:
        if self.interrupted.is_set():
            raise Interrupted
        self.progress = dumps({"what": what, "done": done, "total": total})

    def _update(self, **values: Any) -> bool:
        """False once the job is no longer this run's: the attempt's number fences a former holder out."""
        mine = (jobs.c.id == self.row.id, jobs.c.attempts == self.row.attempts, jobs.c.state == "running")
        with self.wiring.store.database.write() as connection:
            return bool(
                connection.execute(update(jobs).where(*mine).values(**values, updated=now())).rowcount
            )
