"""A part of the monitor, and the loop in which one replica at a time runs it."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import ClassVar

from sqlalchemy import Connection

from api.monitor.alerts import Draft, add_alerts
from api.monitor.settings import MonitorSettings
from api.pace import Load, Pace, Stopped
from ledger.errors import LedgerError, Unavailable
from ledger.store.locks import Locks
from ledger.wiring import Wiring

POLL_SECONDS = 0.5
LEASE_SECONDS = 300
OUTAGE_RETRY_SECONDS, RETRY_SECONDS = 2, 15

logger = logging.getLogger("turnledger")


class Task(ABC):
    """All that it must not forget is in the database, so another replica can take over at any moment."""

    name: ClassVar[str]

    def __init__(self, wiring: Wiring, pace: Callable[[], None] = lambda: None) -> None:
        self.wiring, self.store, self.pace = wiring, wiring.store, pace
        self.settings = MonitorSettings.load()

    @abstractmethod
    def step(self) -> bool:
        """Do what is due, and tell whether more is due at once."""

    def alert(self, connection: Connection, drafts: Sequence[Draft]) -> None:
        add_alerts(self.store, connection, drafts, self.settings.sent)


def keep_running(kind: type[Task], wiring: Wiring, load: Load, stop: threading.Event) -> None:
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


def _run(kind: type[Task], wiring: Wiring, load: Load, stop: threading.Event) -> None:
    with Locks(wiring.store.database, LEASE_SECONDS) as locks:
        task = kind(wiring, Pace(load, stop, locks.check))
        while task.settings.monitor:
            locks.check()
            if not (locks.acquire(f"monitor/{kind.name}") and task.step()):
                stop.wait(POLL_SECONDS)
            task.pace()
