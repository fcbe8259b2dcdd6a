"""A part of the monitor. One replica at a time runs it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

from sqlalchemy import Connection

from api.monitor.alerts import NewAlert, add_alerts, add_origin
from api.monitor.settings import MonitorSettings
from ledger.wiring import Wiring


class Task(ABC):
    """All that it must not forget is in the database, so another replica can take over at any moment."""

    name: ClassVar[str]
    urgent: ClassVar[bool] = False
    """Whether it must keep up with a busy server."""

    def __init__(self, wiring: Wiring, throttle: Callable[[], None] = lambda: None) -> None:
        self.wiring, self.store, self.throttle = wiring, wiring.store, throttle
        self.settings = MonitorSettings.load()

    @abstractmethod
    def step(self) -> bool:
        """Do what is due, and tell whether more is due at once."""

    def alert(self, connection: Connection, drafts: Sequence[NewAlert]) -> None:
        for draft in drafts:
            if draft.finding.rule is None and draft.finding.kind != "unchecked":  # A rule's alert has it.
                add_origin(self.store, draft.finding)
        add_alerts(self.store, connection, drafts, self.settings.sent)
