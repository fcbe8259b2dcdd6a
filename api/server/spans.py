"""Store the spans that have waited in vain for earlier ones."""

import threading

from ledger.clock import now
from ledger.traces.tables import waiting_sessions
from ledger.wiring import Wiring

PAUSE_SECONDS = 0.5


def keep_storing(wiring: Wiring, stop: threading.Event) -> None:
    while not stop.wait(PAUSE_SECONDS):
        if waiting_sessions(wiring.store.database, now()):
            from ledger.traces.intake import store_overdue

            store_overdue(wiring.store)
