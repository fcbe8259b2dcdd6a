"""Gather remarks by project, from the ledger and from transcripts in place."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from ledger.context import Log
from ledger.events import Event
from ledger.store import SessionInfo, Store
from ledger.store.log import to_event
from ledger.store.sessions import is_project, project_of
from probes.audit.targets import is_since
from probes.repeats.remarks import Remark, remarks_in

UUID_LENGTH = 36


@dataclass
class Reading:
    project: str | None = None
    since: datetime | None = None
    remarks: defaultdict[str | None, list[Remark]] = field(default_factory=lambda: defaultdict(list))
    sessions: defaultdict[str | None, set[str]] = field(default_factory=lambda: defaultdict(set))
    _seen: set[tuple[str, str | None, str]] = field(default_factory=set)

    def add_stored(self, store: Store, info: SessionInfo) -> None:
        if not info.parent and self._is_wanted(info.project) and self._is_recent(info.date):
            self._add(info.project, _maybe_typed(store, info.id), is_fork=bool(info.forked_from))

    def add_log(self, log: Log) -> None:
        events = list(log.between(1, log.last))
        about = {
            name: value for each in events if each.kind == "session" for name, value in each.data.items()
        }
        if not about.get("parent") and self._is_wanted(project := project_of(about.get("labels"))):
            self._add(project, events, is_fork=bool(about.get("forked_from")))

    def _add(self, project: str | None, events: Iterable[Event], is_fork: bool) -> None:
        for event in events:
            if (
                event.kind not in ("message", "approval")
                or event.from_model
                or not self._is_recent(event.time)
            ):
                continue
            if event.from_human:
                self.sessions[project].add(event.session)
            for remark in remarks_in([event]):
                # A fork or a resumed session holds copies, and a file may be in the ledger too.
                own = f"{event.session}/{event.id}", None, remark.text
                copy = event.id, event.time, remark.text
                may_be_copy = is_fork or len(event.id) == UUID_LENGTH
                if own not in self._seen and not (may_be_copy and copy in self._seen):
                    self.remarks[project].append(remark)
                self._seen |= {own, copy}

    def _is_wanted(self, project: str | None) -> bool:
        return not self.project or is_project(project, self.project)

    def _is_recent(self, time: str | None) -> bool:
        return not self.since or is_since(time, self.since)


def _maybe_typed(store: Store, session: str) -> Iterator[Event]:
    """Nearly all messages are the model's, and those are not parsed."""
    for row in store.rows(session, types=("message", "approval")):
        if row.type == "approval" or b'"user"' in (row.data or b""):
            yield to_event(session, row.seq, row.id, row.type, row.data, row.time, row.received)
