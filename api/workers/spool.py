"""Deliver what this user's agents left in the spool for this ledger when they ended."""

import logging
import threading
from contextlib import suppress

from api.broker import broker_destination
from ledger.delivery.destination import Destination
from ledger.delivery.leftovers import deliver_leftovers
from ledger.delivery.spool import Spool
from ledger.errors import Unavailable
from ledger.wiring import Wiring

PASS_SECONDS = 2

logger = logging.getLogger("turnledger")


def run(wiring: Wiring, stop: threading.Event) -> None:
    database = Destination.of(wiring.settings.db)
    while not stop.wait(PASS_SECONDS):
        for destination in (broker_destination(wiring), database):
            if destination and Spool(destination).files():
                with suppress(Unavailable):  # The writer reports outages, and the events stay where they are.
                    sent, refused = deliver_leftovers(destination)
                    logger.info("emptied the spool for %s (events: %d)", destination.name, sent)
                    for reason in refused:
                        logger.warning("refused an event from the spool: %r", reason)
