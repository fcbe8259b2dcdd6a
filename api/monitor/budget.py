"""The day's budget, which judge rules, probes and replays share, and the sessions that it is for."""

from collections.abc import Sequence

from api.monitor.alerts import NewAlert, unchecked
from ledger.clock import now
from ledger.events import Event
from ledger.store import Store
from probes.audit.meanings import Meaning, Required
from replayer.samples import Spent, spent

NO_BUDGET = "the day's budget is used up"


def todays_account() -> str:
    """The accounts of the day's jobs start with it."""
    return f"monitor/{now()[:10]}/"


def spent_today(store: Store) -> Spent:
    """By the monitor's work that began on this UTC day."""
    return spent(store.database, todays_account())


def is_paid_for(described: Sequence[Event], labels: list[str]) -> bool:
    """Whether its `session` events give a session one of the labels, by the same test as for a meaning."""
    return any(Required([Meaning(id="paid", text="paid", labels=labels)], described).held())


def budget_alert(session: str, seq: int) -> NewAlert:
    """One a day."""
    why = f"{NO_BUDGET}; raise TURNLEDGER_MONITOR_DAILY_CALLS or TURNLEDGER_MONITOR_DAILY_COST"
    alert = unchecked(session, seq, "Judge rules, probes and replays are skipped", why, ())
    return alert._replace(key=(now()[:10],))
