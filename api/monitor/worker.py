"""Run the monitor. Each task has a thread, so that a long audit or a slow webhook delays no check."""

import logging
import threading
from contextlib import suppress

from api.monitor.audits import Audits
from api.monitor.checks import Checks
from api.monitor.evaluations import Evaluations
from api.monitor.recounts import Recounts
from api.monitor.runs import Runs
from api.monitor.task import Task
from api.monitor.webhook import Webhook
from api.throttle import URGENT_SHARES, IngestRate, Stopped, Throttle
from ledger.errors import LedgerError, Unavailable
from ledger.store.locks import Locks
from ledger.wiring import Wiring

TASKS = (Checks, Audits, Runs, Recounts, Webhook, Evaluations)
POLL_SECONDS = 0.5
LEASE_SECONDS = 300
OUTAGE_RETRY_SECONDS, RETRY_SECONDS = 2, 15

logger = logging.getLogger("turnledger")


def keep_monitoring(wiring: Wiring, stop: threading.Event) -> None:
    loads = {False: IngestRate(), True: IngestRate(URGENT_SHARES)}
    wiring.store.on_append.extend(load.note for load in loads.values())
    # Daemons, because an audit cannot be interrupted and must not keep the server from ending.
    threads = [
        threading.Thread(
            target=_keep_running, args=(task, wiring, loads[task.urgent], stop), name=task.name, daemon=True
        )
        for task in TASKS
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _keep_running(kind: type[Task], wiring: Wiring, load: IngestRate, stop: threading.Event) -> None:
    """After an error it starts afresh from its cursors, so no event is passed over."""
    while not stop.is_set():
        try:
            with suppress(Stopped):
                _run(kind, wiring, load, stop)
            return
        except Exception as error:
            expected = isinstance(error, LedgerError)
            logger.error(
                "the monitor's %s task will start again: %s", kind.name, error, exc_info=not expected
            )
            stop.wait(OUTAGE_RETRY_SECONDS if isinstance(error, Unavailable) else RETRY_SECONDS)


def _run(kind: type[Task], wiring: Wiring, load: IngestRate, stop: threading.Event) -> None:
    with Locks(wiring.store.database, LEASE_SECONDS) as locks:
        task = kind(wiring, Throttle(load, stop, locks.check))
        while task.settings.monitor:
            locks.check()
            if not (locks.acquire(f"monitor/{kind.name}") and task.step()):
                stop.wait(POLL_SECONDS)
            task.throttle()
