"""A session's audit, kept until a compaction, a restoring message, an erasure or other meanings change it."""

from typing import NamedTuple

from api.web.memo import Memo
from ledger.store import SessionInfo
from ledger.store.browse import erased_count
from ledger.wiring import Wiring
from probes.audit import CompactionAudit
from probes.audit.options import default_meanings
from probes.audit.run import audit_stored

QUICK_MESSAGES = 1000
"""An audit's time follows what people typed. Up to this many messages, a page waits for it."""

Audits = list[CompactionAudit]


class Losses(NamedTuple):
    by_seq: dict[int, int]
    """For each compaction, how many instructions it was the first to lose."""
    unanswered_at: int | None
    """The session's length, if the model had not spoken since. A message may then yet restore something."""

    def hold_for(self, info: SessionInfo) -> bool:
        is_whole = len(self.by_seq) >= info.counts.get("compaction", 0)
        return is_whole and self.unanswered_at in (None, info.events)


_audits: Memo[tuple[object, Audits]] = Memo(16)
losses: Memo[Losses] = Memo(10_000)


def quick_audits(wiring: Wiring, info: SessionInfo) -> Audits | None:
    """None where it would take long."""
    if info.counts.get("message", 0) <= QUICK_MESSAGES:
        return read_audits(wiring, info)
    return _kept(info, _inputs(wiring, info))


def read_audits(wiring: Wiring, info: SessionInfo) -> Audits:
    with _audits.working_on(info):
        inputs = _inputs(wiring, info)
        if (audits := _kept(info, inputs)) is None:
            audits = audit_stored(wiring, info.id).compactions
            _audits.put(info, (inputs, audits))
            by_seq = {audit.seq: _newly_lost(audit) for audit in audits}
            last = max(by_seq, default=info.events)
            since = wiring.store.events(info.id, last, max(info.events - last, 0))
            answered = any(event.from_model for event in since)
            losses.put(info, Losses(by_seq, None if answered else info.events))
        return audits


def _kept(info: SessionInfo, inputs: object) -> Audits | None:
    kept, known = _audits.get(info), losses.get(info)
    return kept[1] if kept and kept[0] == inputs and known and known.hold_for(info) else None


def _inputs(wiring: Wiring, info: SessionInfo) -> object:
    return erased_count(wiring.store.database, info.id), default_meanings()


def _newly_lost(audit: CompactionAudit) -> int:
    return sum(item.status == "lost" and item.lost_at is None for item in audit.losses)
