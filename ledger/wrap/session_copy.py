"""The agent's own copy of its session, for the guard and for `check`. Recording does not need one."""

from collections.abc import Iterable

from ledger.codec import load_or_error
from ledger.destination import Destination
from ledger.errors import BadInput
from ledger.events import Event
from ledger.rules import Checker
from ledger.tracking.expansion import expand
from ledger.tracking.mirror import Mirror
from ledger.tracking.tracker import Tracker
from ledger.validation import validate
from ledger.wrap.recent import RecentEvents, Sent
from ledger.wrap.stored import StoredSession


class SessionCopy:
    """What the ledger held when it was read, then what this recorder has sent, run through one tracker."""

    def __init__(self, session: str, destination: Destination, recent: RecentEvents) -> None:
        self.stored = StoredSession(destination, session)
        self.has_history = False
        """Whether it holds what was recorded before this recorder began."""
        self._session, self._recent = session, recent
        self._sent: list[Sent] = []
        """Kept until the stored session has been read, and then taken in again on top of that."""
        self._checked = 0
        self._start(())

    @property
    def mirror(self) -> Mirror:
        """Up to date with all that was recorded, by a wrapper or by hand."""
        sent = self._recent.take()
        if not self.has_history and (events := self.stored.events) is not None:
            self._start(events)
            self.has_history, sent, self._sent = True, [*self._sent, *sent], []
        elif not self.has_history and self.stored.is_possible:
            self._sent += sent
        for each in sent:
            self._take(*each)
        return self._tracker.mirror

    @property
    def checker(self) -> Checker:
        log = self.mirror.log
        for event in log.between(self._checked + 1, log.last):
            self._checked = event.seq
            self._checker.feed(event)
        return self._checker

    def _start(self, stored: Iterable[Event]) -> None:
        self._tracker = Tracker(self._session, stored)
        self._checker, self._checked = Checker(), 0
        self.bad_rules: dict[str, str] = {}
        """For each constraint that the ledger will refuse, the reason."""

    def _take(self, id: str, type: str, payload: bytes) -> None:
        data = load_or_error(payload)
        rule = str(data.get("id")) if type == "constraint" and isinstance(data, dict) else ""
        try:
            expand(
                lambda _: self._tracker,
                validate({"session": self._session, "id": id, "type": type, "data": data}),
            )
            self.bad_rules.pop(rule, None)
        except BadInput as error:
            if rule:
                self.bad_rules[rule] = str(error)
