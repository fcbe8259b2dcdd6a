"""The latest findings and violations, in imported history as in live sessions."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from sqlalchemy import func, select

from api.monitor.alerts import Alert, alerts, to_alert
from api.monitor.dismissals import dismissed_in
from api.monitor.findings import with_findings
from api.web.overview.selection import Chosen
from ledger.store import Store
from ledger.store.browse import date_of
from probes.audit import AuditFinding

FIRST_ROWS = 50


class Found(NamedTuple):
    session: str
    seq: int
    """The compaction."""
    time: str | None
    key: str
    finding: AuditFinding
    others: int


class Violated(NamedTuple):
    alert: Alert
    """The last time that a session broke a rule."""
    times: int


def newest_findings(store: Store, chosen: Chosen, dismissed: bool = False) -> Iterator[Found]:
    """Each compaction's worst open finding, or else its worst dismissed one. One must not bury the rest."""
    for page in with_findings(store):
        sessions = chosen.among(store, {audit.session for audit in page})
        put_aside = dismissed_in(store, sessions)
        for audit in page:
            keys = [
                key for key in audit.findings if (key in put_aside[audit.session, audit.seq]) == dismissed
            ]
            if keys and audit.session in sessions:
                worst = AuditFinding(**audit.findings[keys[0]])
                yield Found(audit.session, audit.seq, audit.found_at, keys[0], worst, len(keys) - 1)


def newest_violations(store: Store, chosen: Chosen) -> Iterator[Violated]:
    """By the sessions' own dates, since history is checked in any order."""
    last = func.max(alerts.c.id)
    query = select(alerts.c.session, last, func.count()).filter_by(kind="violation")
    query = query.group_by(alerts.c.session, alerts.c.rule).order_by(
        date_of(alerts.c.session).desc(), last.desc()
    )
    done = 0
    for page in count():
        size = FIRST_ROWS * 8**page  # Each query sorts them all, so a narrow filter must need only a few.
        with store.database.read() as connection:
            rows = connection.execute(query.offset(done).limit(size)).all()
        sessions = chosen.among(store, {row.session for row in rows})
        for session, id, times in rows:
            if session in sessions and (alert := _alert(store, id)):
                yield Violated(alert, times)
        if len(rows) < size:
            return
        done += size


def _alert(store: Store, id: int) -> Alert | None:
    with store.database.read() as connection:
        row = connection.execute(select(alerts).filter_by(id=id)).first()
    return to_alert(row) if row else None
