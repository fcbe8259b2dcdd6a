"""A session's lost instructions and violations. Finding them reads all of it, so they are remembered."""

from contextlib import suppress
from dataclasses import dataclass

from api.web import audits
from api.web.memo import Memo
from ledger.errors import BadInput
from ledger.store import SessionInfo, Store
from ledger.wiring import Wiring
from probes.check import judged_responses

EVENTS_PER_PAGE = 500
"""How many events a page may read for its badges. The browser asks for the rest afterwards."""
MAX_UNASKED_MESSAGES = 5000
"""A longer session is audited only when somebody opens its compactions."""

Violations = dict[int, list[str]]
"""For each response that broke rules of its session, their ids."""


@dataclass(frozen=True)
class Badges:
    losses: dict[int, int]
    violations: Violations
    audited: bool
    pending: bool
    """Whether `update_badges` has work to do."""

    @property
    def lost(self) -> int:
        return sum(self.losses.values())


_checked: Memo[tuple[int, Violations]] = Memo(10_000)


def quick_badges(wiring: Wiring, sessions: list[SessionInfo]) -> dict[str, Badges]:
    allowance = EVENTS_PER_PAGE
    for info in sessions:
        if _known(info).pending and info.events <= allowance:
            update_badges(wiring, info)
            allowance -= info.events
    return {info.id: _known(info) for info in sessions}


def update_badges(wiring: Wiring, info: SessionInfo) -> None:
    with _checked.working_on(info):
        if _needs_check(info):
            _checked.put(info, (info.events, _violations(wiring.store, info.id)))
    if _needs_audit(info):
        audits.read_audits(wiring, info)


def _known(info: SessionInfo) -> Badges:
    losses, checked = audits.losses.get(info), _checked.get(info)
    return Badges(
        losses=losses.by_seq if losses else {},
        violations=checked[1] if checked else {},
        audited=_is_audited(info),
        pending=_needs_check(info) or _needs_audit(info),
    )


def _needs_check(info: SessionInfo) -> bool:
    checked = _checked.get(info)
    return "constraint" in info.counts and (checked is None or checked[0] < info.events)


def _needs_audit(info: SessionInfo) -> bool:
    return not _is_audited(info) and info.counts.get("message", 0) <= MAX_UNASKED_MESSAGES


def _is_audited(info: SessionInfo) -> bool:
    losses = audits.losses.get(info)
    return "compaction" not in info.counts or (losses is not None and losses.hold_for(info))


def _violations(store: Store, session: str) -> Violations:
    found = {}
    # A pattern that runs away must not hide the timeline. `check` names it.
    with suppress(BadInput):
        for judged in judged_responses(store, session, ()):
            if broken := [id for id, finding in judged.findings.items() if finding.outcome == "fail"]:
                found[judged.response.seq] = broken
    return found
