"""How far the monitor has come in a session. Without it, no alerts could mean no problem or no look."""

from pydantic import BaseModel
from sqlalchemy import func, select

from api.monitor.cursors import GIVEN_UP, cursors
from api.monitor.followups import Followup, followups
from ledger.store import Store
from ledger.store.tables import snapshots


class Monitoring(BaseModel):
    session: str
    events: int
    checked: int | None
    """The seq up to which its constraints are checked. Null if it has none, or they cannot be checked."""
    compactions: int
    audited: int
    """How many of them the monitor has dealt with."""
    followups: list[Followup]


def monitoring(store: Store, session: str) -> Monitoring:
    info = store.session(session)
    with store.database.read() as connection:
        seqs = {row.task: row.seq for row in connection.execute(select(cursors).filter_by(id=info.id))}
        audited = select(func.count()).where(
            snapshots.c.session == info.id, snapshots.c.seq <= seqs.get("audits", 0)
        )
        runs = select(followups).filter_by(session=info.id).order_by(followups.c.compaction, followups.c.kind)
        checked = seqs.get("checks", 0)
        return Monitoring(
            session=info.id,
            events=info.events,
            checked=checked if "constraint" in info.counts and checked != GIVEN_UP else None,
            compactions=info.counts.get("compaction", 0),
            audited=connection.execute(audited).scalar_one(),
            followups=[Followup(**row._asdict()) for row in connection.execute(runs)],
        )
