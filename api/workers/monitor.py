"""Run the monitor. Each task has a thread, so that a long audit or a slow webhook delays no check."""

import threading

from api.monitor.audits import Audits
from api.monitor.checks import Checks
from api.monitor.runs import Runs
from api.monitor.task import keep_running
from api.monitor.webhook import Webhook
from api.pace import Load
from ledger.wiring import Wiring

TASKS = (Checks, Audits, Runs, Webhook)


def run(wiring: Wiring, stop: threading.Event) -> None:
    load = Load()
    wiring.store.on_append.append(load.note)
    # Daemons, because an audit cannot be interrupted and must not keep the server from ending.
    threads = [
        threading.Thread(target=keep_running, args=(task, wiring, load, stop), name=task.name, daemon=True)
        for task in TASKS
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
