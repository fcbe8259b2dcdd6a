"""A session's lost instructions and violations. Finding them reads all of it, so they are remembered."""

import threading
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field, replace

from api.auditing import audit_stored
from api.wiring import Wiring
from ledger.errors import BadInput
from ledger.store import SessionInfo, Store
from probes.audit import CompactionAudit
from probes.check.sessions import judged_responses

REMEMBERED = 5000
EVENTS_PER_PAGE = 2000
"""How many events a page may read for its badges. The browser asks for the rest afterwards."""


@dataclass(frozen=True)
class Badges:
    """Only seqs, counts and rule ids, so that nothing erased lives on here."""

    losses: dict[int, int] = field(default_factory=dict)
    """For each compaction, how many instructions it was the first to lose."""
    violations: dict[int, list[str]] = field(default_factory=dict)
    """For each response that broke rules of its session, their ids."""
    compactions: int = 0
    hash: str = ""
    pending: bool = False
    """Whether the session has grown past what these describe."""

    @property
    def lost(self) -> int:
        return sum(self.losses.values())


_known: OrderedDict[tuple[str, str], Badges] = OrderedDict()
_lock = threading.Lock()


def quick_badges(wiring: Wiring, sessions: list[SessionInfo]) -> dict[str, Badges]:
    found, allowance = {}, EVENTS_PER_PAGE
    for info in sessions:
        found[info.id] = _remembered(info)
        if found[info.id].pending and info.events <= allowance:
            found[info.id], allowance = read_badges(wiring, info), allowance - info.events
    return found


def read_badges(wiring: Wiring, info: SessionInfo) -> Badges:
    badges = _remembered(info)
    if not badges.pending:
        return badges
    compactions, losses = info.counts.get("compaction", 0), badges.losses
    if compactions != badges.compactions:
        losses = {audit.seq: newly_lost(audit) for audit in audit_stored(wiring, info.id).compactions}
    badges = Badges(losses, _violations(wiring.store, info), compactions, info.hash)
    with _lock:
        _known[info.id, info.created] = badges
        if len(_known) > REMEMBERED:
            _known.popitem(last=False)
    return badges


def newly_lost(audit: CompactionAudit) -> int:
    return sum(item.status == "lost" and item.lost_at is None for item in audit.losses)


def _remembered(info: SessionInfo) -> Badges:
    badges = _known.get((info.id, info.created), Badges())
    unchecked = "constraint" in info.counts and badges.hash != info.hash
    return replace(badges, pending=unchecked or badges.compactions != info.counts.get("compaction", 0))


def _violations(store: Store, info: SessionInfo) -> dict[int, list[str]]:
    found = {}
    # A pattern that runs away must not hide the timeline. `check` names it.
    with suppress(BadInput):
        for judged in judged_responses(store, info.id, ()) if "constraint" in info.counts else ():
            if broken := [id for id, finding in judged.findings.items() if finding.outcome == "fail"]:
                found[judged.response.seq] = broken
    return found
