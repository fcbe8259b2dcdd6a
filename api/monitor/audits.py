"""Audit each compaction, and queue the paid work that the policy asks for."""

from collections.abc import Callable, Iterator, Sequence

from api.monitor.alerts import AlertContent, Kind, NewAlert, is_outage, unchecked
from api.monitor.followups import Followup, State, add_followups
from api.monitor.recency import is_historic, is_live, is_quiet
from api.monitor.task import Task
from ledger.codec import Json
from ledger.context import MemoryLog
from ledger.errors import TooLarge
from ledger.events import Event
from ledger.rules import Rule, mask
from ledger.rules.rule import stored_rule
from ledger.store import SessionInfo
from ledger.store.browse import stored_bytes
from ledger.store.cursors import Cursors
from ledger.wiring import Wiring
from probes.audit import AuditItem, CompactionAudit, Meaning, audit_compaction, audit_session
from probes.audit.meanings import Required
from probes.audit.options import default_meanings

EVENT_BYTES = 1000
"""What an event takes in memory besides its data."""
LOOK_AHEAD = 50
ITEMS = 20


class Audits(Task):
    name = "audits"

    def __init__(self, wiring: Wiring, throttle: Callable[[], None] = lambda: None) -> None:
        super().__init__(wiring, throttle)
        self._cursors = Cursors(self.store, "audits", page=5)

    def step(self) -> bool:
        for page in self._cursors.pages():
            meanings = default_meanings()
            for info, cursor in page:
                if due := self._due(info, cursor):
                    self._audit(info, due, meanings)
                self.throttle()
        return self._cursors.cut_short

    def _due(self, info: SessionInfo, cursor: int) -> list[int]:
        """The latest compaction waits for the next response: a message may yet restore what it lost."""
        seqs = [each.seq for each in self.store.snapshots(info.id, cursor) if each.seq <= info.events]
        if not seqs or is_quiet(info, self.settings.monitor_settle) or info.events - seqs[-1] > LOOK_AHEAD:
            return seqs
        answered = any(event.from_model for event in self.store.events(info.id, seqs[-1], LOOK_AHEAD))
        return seqs if answered else seqs[:-1]

    def _audit(self, info: SessionInfo, due: list[int], meanings: Sequence[Meaning]) -> None:
        drafts, followups = list[NewAlert](), list[Followup]()
        try:
            log = self._load(info)
            for audit in _audits(log, due, meanings):
                found = list(_alerts(info, log, audit))
                drafts += found
                if found or not self.settings.monitor_only_losses:
                    followups += self._followups(info, log, log.events[audit.seq - 1])
        except Exception as error:  # One session must not end the audits of all.
            if is_outage(error):
                raise
            draft = unchecked(info.id, due[-1], "The compaction was not audited", error, ("audits",))
            draft.finding.historic = is_historic(info, next(self.store.events(info.id, due[-1] - 1, 1)))
            drafts.append(draft)
        with self.store.database.write() as connection:
            self.alert(connection, drafts)
            add_followups(self.store, connection, followups)
            self._cursors.advance(connection, {info.id: due[-1]})

    def _load(self, info: SessionInfo) -> MemoryLog:
        size = stored_bytes(self.store.database, info.id) + EVENT_BYTES * info.events
        if size > self.settings.monitor_max_mb * 10**6:
            raise TooLarge(
                f"the session takes about {size / 10**6:,.0f} MB; "
                "run `turnledger audit` on it, or raise TURNLEDGER_MONITOR_MAX_MB"
            )
        return MemoryLog(self.store.events(info.id, limit=info.events))

    def _followups(self, info: SessionInfo, log: MemoryLog, compaction: Event) -> Iterator[Followup]:
        if not self.settings.monitor_run or not _has_label(log, self.settings.monitor_labels):
            return
        if is_live(info, log.events, compaction):
            for kind in dict.fromkeys(self.settings.monitor_run):
                state: State = "waiting" if kind == "replay" else "ready"
                yield Followup(session=info.id, compaction=compaction.seq, kind=kind, state=state)


def _audits(log: MemoryLog, due: list[int], meanings: Sequence[Meaning]) -> list[CompactionAudit]:
    if len(due) == 1:
        return [audit_compaction(log, due[0], meanings)]
    return [audit for audit in audit_session(log, meanings).compactions if due[0] <= audit.seq <= due[-1]]


def _alerts(info: SessionInfo, log: MemoryLog, audit: CompactionAudit) -> Iterator[NewAlert]:
    """At most two: what fails an audit, and what only its reading of the wording suggests."""
    news = [item for item in audit.items if item.status not in ("kept", "opaque") and item.lost_at is None]
    certain = [item for item in news if item.kind == "summary" or item in audit.failures]
    groups: dict[Kind, list[AuditItem]] = {
        "loss": certain,
        "possible_loss": [item for item in news if item not in certain],
    }
    rules = [stored_rule(event.data) for event in log.events if event.kind == "constraint"]
    secret = [rule for rule in dict.fromkeys(rules) if rule.secret]
    for kind, items in groups.items():
        if not items:
            continue
        shown = [_masked(item, secret) for item in items[:ITEMS]]
        finding = AlertContent(
            kind=kind,
            session=info.id,
            seq=audit.seq,
            message=_message(kind, shown[0], len(items) - 1),
            detail={"items": shown, "count": len(items)},
            historic=is_historic(info, log.events[audit.seq - 1]),
        )
        yield NewAlert(finding, (info.id, audit.seq), {audit.seq, *(item.seq for item in items[:ITEMS])})


def _masked(item: AuditItem, rules: list[Rule]) -> Json:
    shown = item.model_dump(include={"kind", "seq", "status", "reversed", "declared"})
    texts = item.model_dump(include={"quote", "evidence", "reason"})
    return shown | {name: text and mask(text, rules) for name, text in texts.items()}


def _message(kind: Kind, first: Json, others: int) -> str:
    verb = "reversed" if first["reversed"] else first["status"]
    what = f'The compaction {"may have " if kind == "possible_loss" else ""}{verb} "{first["quote"]}"'
    return (first["reason"] if first["kind"] == "summary" else what) + (
        f" (and {others} more)" if others else ""
    )


def _has_label(log: MemoryLog, labels: list[str]) -> bool:
    """The policy's labels choose sessions as a meaning's do."""
    return any(Required([Meaning(id="policy", text="policy", labels=labels)], log.events).held())
