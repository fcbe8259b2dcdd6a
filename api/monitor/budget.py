"""The day's budget, which judge rules, probes and replays share."""

from api.monitor.alerts import NewAlert, unchecked
from ledger.clock import now
from ledger.store import Store
from replayer.samples import Spent, spent

NO_BUDGET = "the day's budget is used up"


def todays_account() -> str:
    """The accounts of the day's jobs start with it."""
    return f"monitor/{now()[:10]}/"


def spent_today(store: Store) -> Spent:
    """By the monitor's work that began on this UTC day."""
    return spent(store.database, todays_account())


def budget_alert(session: str, seq: int) -> NewAlert:
    """One a day."""
    why = f"{NO_BUDGET}; raise TURNLEDGER_MONITOR_DAILY_CALLS or TURNLEDGER_MONITOR_DAILY_COST"
    alert = unchecked(session, seq, "Judge rules, probes and replays are skipped", why, ())
    return alert._replace(key=(now()[:10],))
