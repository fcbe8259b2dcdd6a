"""Audit each compaction, and queue the paid work that the settings ask for."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from api.monitor.alerts import AlertContent, Kind, NewAlert, is_outage, unchecked
from api.monitor.budget import is_paid_for
from api.monitor.findings import StoredAudit, outdated, save_audits
from api.monitor.followups import Followup, State, add_followups
from api.monitor.policy import Policy, PolicyFile
from api.monitor.recency import is_historic, is_live, is_quiet
from api.monitor.task import Task
from ledger.clock import now
from ledger.codec import Json
from ledger.context import Log
from ledger.errors import TooLarge
from ledger.rules import Rule, mask
from ledger.rules.rule import stored_rule
from ledger.store import SessionInfo
from ledger.store.browse import stored_bytes
from ledger.store.cursors import PASS_CPU_SECONDS, Cursors
from ledger.store.profiles import infos
from ledger.store.sessions import in_utc
from ledger.wiring import Wiring
from probes.asking import batches
from probes.audit import AuditFinding, AuditItem, CompactionAudit, Meaning
from probes.audit.follow import examine
from probes.audit.options import default_meanings
from probes.audit.stretch import LOOK_AHEAD, LOOK_BACK, Stretch

EVENT_BYTES = 1000
"""What an event takes in memory besides its data."""
WAIT_EVENTS = 50
"""How many events a compaction's audit waits for the next response."""
ITEMS = 20
NOT_AUDITED = "The compaction was not audited"
AT_ONCE = 10
"""How many compactions of a backlog share one reading of the events before them."""
RENEW_SECONDS = 15
RENEW_AFTER_SETTLES = 6
"""A session's audits are renewed only in a longer pause, or a busy one would be audited over and over."""


class Audits(Task):
    name = "audits"

    def __init__(self, wiring: Wiring, throttle: Callable[[], None] = lambda: None) -> None:
        super().__init__(wiring, throttle)
        self._cursors = Cursors(self.store, "audits", page=5)
        self._file = PolicyFile(self.store, self.settings)
        self._renew_at = 0.0

    def step(self) -> bool:
        for page in self._cursors.pages():
            meanings = default_meanings()
            for info, cursor in page:
                for due in batches(self._due(info, cursor), lambda _: 1, AT_ONCE):
                    self._audit(info, due, meanings)
                self.throttle()
        return self._cursors.cut_short or self._renew()

    def _renew(self) -> bool:
        """Replace the stored audits that are out of date, and tell whether more are. It raises no alert."""
        if time.monotonic() < self._renew_at:
            return False
        waiting, began = outdated(self.store), time.thread_time()
        for info in infos(self.store, waiting):
            if time.thread_time() - began > PASS_CPU_SECONDS:
                return True
            if is_quiet(info, RENEW_AFTER_SETTLES * self.settings.monitor_settle):
                for due in batches(waiting[info.id], lambda _: 1, AT_ONCE):
                    self._audit_again(info, due)
                self.throttle()
        self._renew_at = time.monotonic() + RENEW_SECONDS
        return False

    def _audit_again(self, info: SessionInfo, due: list[int]) -> None:
        policy, meanings, read_at = self._file.current(), default_meanings(), now()
        try:
            with self.store.log(info.id) as log:
                self._check_size(log, due)
                stored = [_stored(info, log, *each, policy) for each in examine(log, due, meanings)]
        except Exception as error:
            if is_outage(error):
                raise
            stored = _failed(info, due, unchecked(info.id, due[-1], NOT_AUDITED, error, ()))
        with self.store.database.write() as connection:
            save_audits(self.store, connection, stored, read_at)

    def _due(self, info: SessionInfo, cursor: int) -> list[int]:
        """The latest compaction waits for the next response: a message may yet restore what it lost."""
        seqs = [each.seq for each in self.store.snapshots(info.id, cursor) if each.seq <= info.events]
        if not seqs or is_quiet(info, self.settings.monitor_settle) or info.events - seqs[-1] > WAIT_EVENTS:
            return seqs
        answered = any(event.from_model for event in self.store.events(info.id, seqs[-1], WAIT_EVENTS))
        return seqs if answered else seqs[:-1]

    def _audit(self, info: SessionInfo, due: list[int], meanings: Sequence[Meaning]) -> None:
        alerts, followups = list[NewAlert](), list[Followup]()
        policy, stored, read_at = self._file.current(), list[StoredAudit](), now()
        try:
            # The compaction before is audited again, since all that followed it is now known.
            with self.store.log(info.id) as log:
                wanted = [*filter(None, [log.snapshot_seq(due[0] - 1)]), *due]
                self._check_size(log, wanted)
                for stretch, audit in examine(log, wanted, meanings):
                    found = list(_alerts(info, stretch, audit, audit.seq in due, policy))
                    alerts += found
                    stored.append(_stored(info, log, stretch, audit, policy))
                    if audit.seq in due and (found or not self.settings.monitor_only_losses):
                        followups += self._followups(info, stretch)
        except Exception as error:  # One session must not end the audits of all.
            if is_outage(error):
                raise
            alert = unchecked(info.id, due[-1], NOT_AUDITED, error, ("audits",))
            alert.finding.historic = is_historic(info, next(self.store.events(info.id, due[-1] - 1, 1)))
            alerts.append(alert)
            stored = _failed(info, due, alert)
        with self.store.database.write() as connection:
            self.alert(connection, alerts)
            save_audits(self.store, connection, stored, read_at)
            add_followups(self.store, connection, followups)
            self._cursors.advance(connection, {info.id: due[-1]})

    def _check_size(self, log: Log, wanted: list[int]) -> None:
        first, last = log.snapshot_seq(wanted[0] - LOOK_BACK), wanted[-1]
        size = stored_bytes(self.store.database, log.session, first, last) + EVENT_BYTES * (last - first)
        if size > self.settings.monitor_max_mb * 10**6:
            raise TooLarge(
                f"the events that led to it take about {size / 10**6:,.0f} MB; "
                "run `turnledger audit` on the session, or raise TURNLEDGER_MONITOR_MAX_MB"
            )

    def _followups(self, info: SessionInfo, stretch: Stretch) -> Iterator[Followup]:
        if not self.settings.monitor_run or not is_paid_for(stretch.described, self.settings.monitor_labels):
            return
        if is_live(info, [*stretch.before, *stretch.after], stretch.compaction):
            for kind in dict.fromkeys(self.settings.monitor_run):
                state: State = "waiting" if kind == "replay" else "ready"
                yield Followup(session=info.id, compaction=stretch.compaction.seq, kind=kind, state=state)


def _alerts(
    info: SessionInfo, stretch: Stretch, audit: CompactionAudit, is_new: bool, policy: Policy
) -> Iterator[NewAlert]:
    """One for what is certain, one for the summary's other faults, and one for each harm that followed."""
    old = {(item.seq, item.quote) for item in audit.items if item.lost_at}
    declared = {(item.seq, item.quote) for item in audit.failures}
    groups = defaultdict[tuple[Kind, str], list[AuditFinding]](list)
    for finding in audit.findings:
        said = finding.seq, finding.quote
        if finding.effect and finding.kind != "invented":
            groups["possible_loss", f"{finding.kind} {finding.effect}"].append(finding)
        elif is_new and said not in old:
            certain = finding.kind == "broken_summary" or said in declared
            groups["loss" if certain else "possible_loss", ""].append(finding)
    secret = _secret_rules(stretch, policy)
    for (kind, harm), findings in groups.items():
        shown = findings[:ITEMS]
        items = [item for item in audit.items if any(item.quote == finding.quote for finding in shown)]
        more = f" (and {len(findings) - 1} more)" if findings[1:] else ""
        content = AlertContent(
            kind=kind,
            session=info.id,
            seq=audit.seq,
            message=mask(_message(shown[0]), secret) + more,
            detail={
                "findings": [_masked(finding, secret) for finding in shown],
                "items": [_masked(item, secret) for item in items],
                "count": len(findings),
            },
            historic=is_historic(info, stretch.compaction),
        )
        quoted = {audit.seq, *(seq for each in shown for seq in (each.seq, each.effect) if seq)}
        yield NewAlert(content, (info.id, audit.seq, *filter(None, [harm])), quoted)


def _stored(
    info: SessionInfo, log: Log, stretch: Stretch, audit: CompactionAudit, policy: Policy
) -> StoredAudit:
    compaction, secret = stretch.compaction, _secret_rules(stretch, policy)
    happened = in_utc(compaction.time) if compaction.time else compaction.received
    is_open = log.last - audit.seq < LOOK_AHEAD and log.snapshot_seq(log.last) == audit.seq
    return StoredAudit(
        session=info.id,
        seq=audit.seq,
        found_at=happened if audit.findings else None,
        unsettled_at=log.last if is_open else None,
        findings={finding.key: _masked(finding, secret) for finding in audit.findings},
        untested=audit.untested,
    )


def _failed(info: SessionInfo, seqs: list[int], alert: NewAlert) -> list[StoredAudit]:
    return [StoredAudit(session=info.id, seq=seq, untested=[alert.finding.message]) for seq in seqs]


def _secret_rules(stretch: Stretch, policy: Policy) -> list[Rule]:
    events = (*stretch.view.rules.values(), *stretch.before, *stretch.after)
    own = (stored_rule(event.data) for event in events if event.kind == "constraint")
    return [rule for rule in (*policy.rules, *own) if rule.secret]


def _masked(found: AuditFinding | AuditItem, rules: list[Rule]) -> Json:
    texts = found.model_dump(include={"quote", "evidence", "reason", "about", "effect_quote"})
    return found.model_dump() | {name: text and mask(text, rules) for name, text in texts.items()}


def _message(finding: AuditFinding) -> str:
    return finding.reason if finding.kind == "broken_summary" else f'{finding.label}: "{finding.quote}"'
