"""A session's audit, kept until a compaction, an erasure or other meanings change it."""

from typing import NamedTuple

from api.services.audit import audit_stored, meanings_in
from api.web.memo import Memo
from api.wiring import Wiring
from ledger.store import SessionInfo
from ledger.store.browse import erased_count
from probes.audit import CompactionAudit

QUICK_MESSAGES = 1000
"""An audit's time follows what people typed. Up to this many messages, a page waits for it."""

Audits = list[CompactionAudit]


class Losses(NamedTuple):
    compactions: int
    by_seq: dict[int, int]
    """For each compaction, how many instructions it was the first to lose."""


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
        losses.put(info, Losses(info.counts.get("compaction", 0), by_seq))
        return audits


def _kept(info: SessionInfo, inputs: object) -> Audits | None:
    kept = _audits.get(info)
    return kept[1] if kept and kept[0] == inputs else None


def _inputs(wiring: Wiring, info: SessionInfo) -> object:
    return info.counts.get("compaction"), erased_count(wiring.store.database, info.id), meanings_in()


def _newly_lost(audit: CompactionAudit) -> int:
    return sum(item.status == "lost" and item.lost_at is None for item in audit.losses)
