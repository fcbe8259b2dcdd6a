"""Run the follow-ups as jobs. One runs at a time, capped at what is left of the day's budget."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import select

from api.monitor.budget import spent_today, todays_account
from api.monitor.followups import Followup, change, followups
from api.monitor.judges import Judges
from api.monitor.outcomes import Outcome, failed, out_of_budget, outcome_of
from api.monitor.points import PATIENCE_SECONDS, is_time_to_choose, point_to_replay
from api.monitor.recency import is_quiet
from api.monitor.task import Task
from ledger.clock import now
from ledger.errors import BadInput, Busy
from ledger.store.browse import length_of
from ledger.wiring import Wiring
from probes import jobs
from probes.analysis import analyses
from probes.jobs import jobs as job_rows

EXPIRY_SECONDS = 24 * 3600
PAGE = 100


class Runs(Task):
    name = "runs"

    def __init__(self, wiring: Wiring, throttle: Callable[[], None] = lambda: None) -> None:
        super().__init__(wiring, throttle)
        self._judges = Judges(wiring, throttle)

    def step(self) -> bool:
        changed = (length_of(followups.c.session) > followups.c.seen) | (followups.c.due <= now())
        for followup in self._rows(followups.c.state == "waiting", changed):
            self._look_for_point(followup)
            self.throttle()
        if running := self._rows(followups.c.state == "running", limit=1):
            return self._collect(running[0])
        more = self._judges.step()
        if ready := self._rows(followups.c.state == "ready", limit=1):
            return self._start(ready[0])
        return more

    def _look_for_point(self, followup: Followup) -> None:
        info, settle = self.store.session(followup.session), self.settings.monitor_settle
        try:
            due = is_time_to_choose(self.store, info, followup.compaction, settle)
            at = point_to_replay(self.store, info.id, followup.compaction) if due else None
        except BadInput as error:
            self._end(followup, failed(followup, str(error)))
            return
        if at is not None:
            self._change(followup, state="ready", at=at)
        elif due or followup.created < now(-EXPIRY_SECONDS):
            self._end(followup, Outcome("skipped", "no response followed it"))
        else:
            self._change(
                followup, seen=info.events, due=now(PATIENCE_SECONDS if is_quiet(info, settle) else settle)
            )

    def _start(self, followup: Followup) -> bool:
        settings, used = self.settings, spent_today(self.store)
        calls, cost = settings.monitor_daily_calls - used.calls, settings.monitor_daily_cost - used.cost
        if followup.kind not in settings.monitor_run:
            return self._end(followup, Outcome("skipped", "TURNLEDGER_MONITOR_RUN no longer asks for it"))
        if calls <= 0 or cost <= 0:
            return self._end(followup, out_of_budget(followup))
        place = {"compaction": followup.compaction} if followup.kind == "probes" else {"at": followup.at}
        request = analyses()[followup.kind].options(
            session=followup.session, model=settings.monitor_model, max_calls=calls, max_cost=cost, **place
        )
        # Noted first: after a crash the job is found by its account, and so is never submitted twice.
        account = f"{todays_account()}{now()[11:]}"
        if self._change(followup, state="running", account=account):
            followup.state = "running"
            try:
                self._change(followup, job=jobs.submit(self.wiring, followup.kind, request, account).id)
            except Busy:
                self._change(followup, state="ready")
            except BadInput as error:
                self._end(followup, failed(followup, str(error)))
        return False

    def _collect(self, followup: Followup) -> bool:
        mine = (
            job_rows.c.id == followup.job
            if followup.job
            else job_rows.c.account.startswith(f"{followup.account}/")
        )
        with self.store.database.read() as connection:
            job = connection.execute(select(job_rows.c.id, job_rows.c.state).where(mine)).first()
        if job is None and followup.job:
            return self._end(followup, Outcome("skipped", "its job was erased"))
        if job is None:
            return self._change(followup, state="ready")
        if job.state in ("queued", "running"):
            return False
        followup.job = job.id
        return self._end(followup, outcome_of(followup, jobs.find(self.wiring, job.id)))

    def _end(self, followup: Followup, outcome: Outcome) -> bool:
        with self.store.database.write() as connection:
            if change(connection, followup, state=outcome.state, outcome=outcome.text, job=followup.job):
                self.alert(connection, outcome.alerts)
        return True

    def _change(self, followup: Followup, **values: object) -> bool:
        with self.store.database.write() as connection:
            return change(connection, followup, **values)

    def _rows(self, *where: Any, limit: int = PAGE) -> list[Followup]:
        query = select(followups).where(*where)
        with self.store.database.read() as connection:
            return Followup.fetch(connection, query.order_by(followups.c.due, followups.c.kind).limit(limit))
