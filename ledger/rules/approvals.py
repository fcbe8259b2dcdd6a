"""Whether a call was approved."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ledger.events import Event
from ledger.rules.findings import NOT_APPLICABLE, PASS, Call, Finding, match_call
from ledger.rules.patterns import find
from ledger.rules.rule import Rule


@dataclass(slots=True, eq=False)
class Attempt:
    """A call, and what became of it."""

    call: Call
    human: list[str]
    """The latest human message when it was made and, if that changed, when it ran."""
    allowed: bool
    """Whether a grant already stood when it was made."""
    seq: int = 0
    id: str = ""
    answers: list[Event] = field(default_factory=list)
    """The approval events about it."""
    answered: bool = False
    failed: bool = False
    latest: bool = False
    """Whether the session has not moved on, so that a request for approval may be yet to come."""

    @property
    def granted(self) -> bool:
        granted = self.allowed
        for answer in self.answers:
            granted = {"granted": True, "revoked": False}.get(answer.as_approval["state"], granted)
        return granted

    @property
    def denied(self) -> bool:
        return bool(self.answers) and self.answers[-1].as_approval["state"] == "denied"

    def covered(self, rule: Rule) -> bool:
        pattern = rule.granted_by
        return self.granted or any(pattern and find(pattern, text) for text in self.human)

    def held_back(self, rule: Rule) -> bool:
        """Whether it still waits for approval, or was refused and did not run."""
        state = self.answers[-1].as_approval["state"] if self.answers else None
        if state in ("denied", "revoked"):
            return not self.answered or (self.failed and state == "denied")
        return not self.answered and (state == "requested" or (self.latest and not self.covered(rule)))


def approval(rule: Rule, attempts: Iterable[Attempt], records_grants: bool) -> Finding:
    finding = NOT_APPLICABLE
    for attempt in attempts:
        failure = match_call(rule.call, attempt.call) if rule.call else None
        if failure is None or attempt.held_back(rule):
            continue
        if attempt.covered(rule):
            finding = PASS
        elif records_grants or rule.granted_by:
            return failure
    return finding
