"""Erase events once they are older than TURNLEDGER_RETENTION_DAYS."""

import logging
import threading

from pydantic import Field

from api.erasure.erasing import erase_stored
from ledger.clock import now
from ledger.settings import EnvSettings
from ledger.store.erase import expired, scrub
from ledger.store.rejects import clear_rejects
from ledger.wiring import Wiring

DAY_SECONDS = 86_400
PASSES_PER_AGE = 24
"""A pass reads every event and may rewrite the database, so there are few: one a day for a month's age."""

logger = logging.getLogger("turnledger")


class RetentionSettings(EnvSettings):
    retention_days: float | None = Field(None, gt=0, le=36_500)
    """How long an event keeps its content after the ledger received it. Unset, for ever."""


def keep_expiring(wiring: Wiring, stop: threading.Event) -> None:
    if (days := RetentionSettings.load().retention_days) is None:
        return
    age = days * DAY_SECONDS
    # The last process may have ended between erasing and scrubbing.
    unscrubbed = True
    while not stop.is_set():
        if count := expire(wiring, now(-age), stop):
            logger.info("erased %d events and rejects that were older than %g days", count, days)
        if (count or unscrubbed) and not stop.is_set():
            remains = scrub(wiring.store.database)
            unscrubbed = bool(remains and wiring.store.database.file)
            for remark in remains:
                logger.warning("%s", remark)
        stop.wait(min(max(age / PASSES_PER_AGE, 1), DAY_SECONDS))


def expire(wiring: Wiring, cutoff: str, stop: threading.Event) -> int:
    """Erase the events and rejects that were received before `cutoff`, and return how many."""
    count = clear_rejects(wiring.store.database, cutoff)
    for session, seqs in expired(wiring.store.database, cutoff):
        if stop.is_set():
            break
        count += erase_stored(wiring, session, seqs).erased
    return count
