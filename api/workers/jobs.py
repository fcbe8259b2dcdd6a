"""Take queued jobs, a few at a time."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

from api.jobs.runner import run_next
from ledger.errors import Unavailable
from ledger.wiring import Wiring

JOBS_AT_ONCE = 2
POLL_SECONDS = 0.5

logger = logging.getLogger("turnledger")


def run(wiring: Wiring, stop: threading.Event) -> None:
    with ThreadPoolExecutor(JOBS_AT_ONCE) as pool:
        for slot in [pool.submit(_take_jobs, wiring, stop) for _ in range(JOBS_AT_ONCE)]:
            slot.result()


def _take_jobs(wiring: Wiring, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            if run_next(wiring, stop):
                continue
        except Exception as error:  # The supervisor would not hear of it until every slot had failed.
            logger.error("cannot take jobs: %s", error, exc_info=not isinstance(error, Unavailable))
        stop.wait(POLL_SECONDS)
