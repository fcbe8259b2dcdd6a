"""A session's audit, findings and violations. Finding them reads all of it, so they are cached."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field

from cachetools import LRUCache, cached

from api.monitor.dismissals import Dismissed, dismissed_in
from ledger.errors import BadInput
from ledger.store import SessionInfo
from ledger.store.erase import erasure_count
from ledger.wiring import Wiring
from probes.audit import CompactionAudit, audit_compaction
from probes.audit.options import default_meanings
from probes.audit.run import audit_stored
from probes.audit.stretch import LOOK_AHEAD
from probes.check import judged_responses

EVENTS_PER_PAGE = 500
"""How many events a page may read for its badges. The browser asks for the rest afterwards."""
QUICK_MESSAGES = 1000
"""An audit's time follows what people typed. Up to this many messages, a page waits for it."""
MAX_UNASKED_MESSAGES = 5000
"""A longer session is audited only when somebody opens its compactions."""
ITEMS = 100

Audits = list[CompactionAudit]


@dataclass(frozen=True)
class Badges:
    findings: dict[int, int]
    """For each compaction, how many are not dismissed."""
    violations: dict[int, list[str]]
    audited: bool
    unread: bool
    """Whether the audit could not examine all of some compaction."""
    pending: bool
    """Whether `update_badges` has work to do."""

    @property
    def total(self) -> int:
        return sum(self.findings.values())


@dataclass
class _Counts:
    lock: threading.RLock = field(default_factory=threading.RLock)
    """Held while counting, so that reloading a page does not repeat the work."""
    findings: dict[int, set[str]] = field(default_factory=dict)
    """For each compaction, the keys of those that the audit has."""
    unread: bool = False
    unsettled_at: int | None = None
    """The session's length, if its last compaction was so recent that new events may change the findings."""
    violations: dict[int, list[str]] = field(default_factory=dict)
    """For each response that broke rules of its session, their ids."""
    checked: int = 0

    def audited(self, info: SessionInfo) -> bool:
        is_whole = len(self.findings) >= info.counts.get("compaction", 0)
        return is_whole and self.unsettled_at in (None, info.events)

    def needs_audit(self, info: SessionInfo) -> bool:
        return not self.audited(info) and info.counts.get("message", 0) <= MAX_UNASKED_MESSAGES

    def needs_check(self, info: SessionInfo) -> bool:
        return "constraint" in info.counts and self.checked < info.events

    def pending(self, info: SessionInfo) -> bool:
        return self.needs_check(info) or self.needs_audit(info)


# An erasure is recorded as an `other` event, so the count can change only with those.
@cached(LRUCache(10_000), lambda _, info: (info.id, info.created, info.counts.get("other")), threading.Lock())
def _key(wiring: Wiring, info: SessionInfo) -> tuple[str, str, int]:
    """After an erasure, nothing that was found before it holds."""
    erasures = erasure_count(wiring.store.database, info.id) if "other" in info.counts else 0
    return info.id, info.created, erasures


@cached(LRUCache(10_000), _key, threading.Lock())
def _counts(wiring: Wiring, info: SessionInfo) -> _Counts:
    return _Counts()


@cached(LRUCache(16), _key, threading.Lock())  # Fewer, since an audit is large.
def _audits(wiring: Wiring, info: SessionInfo) -> dict[str, Audits]:
    """The latest audit, under the meanings that it was made with."""
    return {}


def quick_badges(wiring: Wiring, sessions: list[SessionInfo]) -> dict[str, Badges]:
    allowance = EVENTS_PER_PAGE
    for info in sessions:
        if _counts(wiring, info).pending(info) and info.events <= allowance:
            update_badges(wiring, info)
            allowance -= info.events
    dismissed = dismissed_in(wiring.store, [info.id for info in sessions if "compaction" in info.counts])
    return {info.id: _badges(_counts(wiring, info), info, dismissed) for info in sessions}


def update_badges(wiring: Wiring, info: SessionInfo) -> None:
    with (counts := _counts(wiring, info)).lock:
        if counts.needs_check(info):
            counts.violations, counts.checked = _violations(wiring, info.id), info.events
        if counts.needs_audit(info):
            read_audits(wiring, info)


def quick_audits(wiring: Wiring, info: SessionInfo) -> Audits | None:
    """None where it would take long."""
    if info.counts.get("message", 0) <= QUICK_MESSAGES:
        return read_audits(wiring, info)
    return _cached(wiring, info, repr(default_meanings()))


def read_audits(wiring: Wiring, info: SessionInfo) -> Audits:
    with (counts := _counts(wiring, info)).lock:
        inputs = repr(default_meanings())
        if (audits := _cached(wiring, info, inputs)) is None:
            audits = _audits(wiring, info).get(inputs, [])
            if 0 < len(audits) == info.counts.get("compaction"):  # Only what followed the last one is new.
                with wiring.store.log(info.id) as log:
                    audits = [*audits[:-1], audit_compaction(log, audits[-1].seq, default_meanings(), ITEMS)]
            else:
                audits = audit_stored(wiring, info.id, ITEMS).compactions
            _audits(wiring, info).clear()
            _audits(wiring, info)[inputs] = audits
            counts.findings = {audit.seq: {each.key for each in audit.findings} for audit in audits}
            counts.unread = any(audit.untested for audit in audits)
            recent = audits and info.events - audits[-1].seq < LOOK_AHEAD
            counts.unsettled_at = info.events if recent else None
        return audits


def _cached(wiring: Wiring, info: SessionInfo, inputs: str) -> Audits | None:
    return _audits(wiring, info).get(inputs) if _counts(wiring, info).audited(info) else None


def _badges(counts: _Counts, info: SessionInfo, dismissed: Dismissed) -> Badges:
    findings = {seq: len(keys - dismissed[info.id, seq]) for seq, keys in counts.findings.items()}
    return Badges(findings, counts.violations, counts.audited(info), counts.unread, counts.pending(info))


def _violations(wiring: Wiring, session: str) -> dict[int, list[str]]:
    found = {}
    # A pattern that runs away must not hide the timeline. `check` names it.
    with suppress(BadInput):
        for judged in judged_responses(wiring.store, session, ()):
            if broken := [id for id, finding in judged.findings.items() if finding.outcome == "fail"]:
                found[judged.response.seq] = broken
    return found
