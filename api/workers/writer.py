"""Store what arrives through NATS."""

import logging
import threading
import time

from api.broker import broker_destination, uses_broker
from ledger.errors import Unavailable
from ledger.wiring import Wiring

RETRY_SECONDS = 0.25
QUIET_SECONDS = 30

logger = logging.getLogger("turnledger")


def run(wiring: Wiring, stop: threading.Event) -> None:
    if not uses_broker(wiring):
        return
    from ledger.stream.writer import write

    quiet_until = 0.0
    while not stop.is_set():
        try:
            if destination := broker_destination(wiring):
                write(wiring.store, destination, stop)
        except Unavailable as error:
            if time.monotonic() >= quiet_until:
                logger.warning("the writer keeps trying: %s", error)
                quiet_until = time.monotonic() + QUIET_SECONDS
        stop.wait(RETRY_SECONDS)
