"""What `serve` keeps running beside HTTP."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from api import broker, waiting
from api.erasure import retention
from api.monitor.worker import keep_monitoring
from api.server import indexing, jobs, spans
from ledger.errors import LedgerError
from ledger.wiring import Wiring

Worker = Callable[[Wiring, threading.Event], None]

WORKERS: dict[str, Worker] = {
    "jobs": jobs.run,
    "monitor": keep_monitoring,
    "retention": retention.keep_expiring,
    "search": indexing.keep_indexing,
    "spans": spans.keep_storing,
    "spool": waiting.keep_emptying_spools,
    "writer": broker.keep_writing,
}
RETRY_SECONDS = 1
STOP_SECONDS = 10

logger = logging.getLogger("turnledger")


@contextmanager
def running_workers(wiring: Wiring) -> Iterator[None]:
    """Each gets a thread. It returns soon after `stop` is set, and is started again if it raises."""
    stop = threading.Event()
    threads = [
        threading.Thread(target=_keep_running, args=(name, worker, wiring, stop), name=name, daemon=True)
        for name, worker in WORKERS.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(STOP_SECONDS)


def _keep_running(name: str, worker: Worker, wiring: Wiring, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            worker(wiring, stop)
            return
        except Exception as error:
            expected = isinstance(error, LedgerError)
            logger.error("the %s worker failed and will start again: %s", name, error, exc_info=not expected)
            stop.wait(RETRY_SECONDS)
