"""Run each worker in its own thread for as long as the server runs."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from api import workers
from api.discovery import modules_in
from ledger.errors import LedgerError
from ledger.wiring import Wiring

RETRY_SECONDS = 1
STOP_SECONDS = 10

logger = logging.getLogger("turnledger")


@contextmanager
def running_workers(wiring: Wiring) -> Iterator[None]:
    stop = threading.Event()
    threads = [
        threading.Thread(target=_keep_running, args=(worker, wiring, stop), name=worker.__name__, daemon=True)
        for worker in modules_in(workers)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(STOP_SECONDS)


def _keep_running(worker: ModuleType, wiring: Wiring, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            worker.run(wiring, stop)
        except Exception as error:
            expected = isinstance(error, LedgerError)
            logger.error("%s failed and will start again: %s", worker.__name__, error, exc_info=not expected)
            stop.wait(RETRY_SECONDS)
        else:
            return
