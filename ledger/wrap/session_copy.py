"""The agent's own copy of its session, for the guard and for `check`. Recording does not need one."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from ledger.codec import Json, load_or_error
from ledger.destination import Destination
from ledger.errors import BadInput
from ledger.events import Event
from ledger.lineage import Lineage, lineage_of
from ledger.rules import Checker
from ledger.tracking.expansion import expand
from ledger.tracking.mirror import Mirror
from ledger.tracking.tracker import Tracker
from ledger.validation import validate
from ledger.wrap.recent import RecentEvents, Sent
from ledger.wrap.stored import StoredSession


class SessionCopy:
    """What the ledger held when it was read, then what this recorder has sent, run through one tracker."""

    def __init__(
        self,
        session: str,
        destination: Destination,
        recent: RecentEvents,
        ancestors: Mapping[str, list[bytes]],
    ) -> None:
        self.stored = StoredSession(destination, session)
        self.has_history = False
        """Whether it holds what was recorded before this recorder began."""
        self._session, self._recent, self._ancestors = session, recent, ancestors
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
        if (lineage := self._lineage()) != self._checker.position.lineage:
            self._checker.position.identify(lineage)
        for event in log.between(self._checked + 1, log.last):
            self._checked = event.seq
            self._checker.feed(event)
        return self._checker

    def _lineage(self) -> Lineage:
        """It is partial if a session in it is not described here. A rule with `applies_to` then holds."""
        own = self._tracker.mirror.about
        known = {session: _merged(each) for session, each in self._ancestors.items()}
        parents = [each["parent"]["session"] for each in (own, *known.values()) if each.get("parent")]
        is_whole = (self.has_history or _identifies(own)) and all(
            _identifies(known.get(each, {})) for each in parents
        )
        return replace(lineage_of(own, known.get), partial=not is_whole)

    def _start(self, stored: Iterable[Event]) -> None:
        self._tracker = Tracker(self._session, stored)
        self._checker, self._checked = Checker(lineage=Lineage()), 0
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


def _identifies(about: Json) -> bool:
    return any(about.get(name) for name in ("agent", "labels", "parent"))


def _merged(descriptions: list[bytes]) -> Json:
    about: Json = {}
    for payload in descriptions:
        with suppress(BadInput):  # The ledger refuses it too.
            data = validate({"session": "parent", "type": "session", "data": load_or_error(payload)}).data
            about |= {name: value for name, value in data.items() if value is not None}
    return about
