"""A response with its findings."""

from dataclasses import dataclass, field

from ledger.responses import Response
from ledger.rules.findings import (
    NOT_APPLICABLE,
    Attempt,
    Findings,
    is_srd,
)
from ledger.rules.patterns import find
from ledger.rules.position import Position
from ledger.rules.rule import Rule


@dataclass(slots=True)
class Judged:
    response: Response
    position: Position
    """How things stood just before it, with the rules in force."""
    attempts: list[Attempt]
    findings: Findings
    """One for each rule in force that has a pattern."""
    basis: object = field(default=None, repr=False, compare=False)
    """All that could still change its findings, as it stood when they were made."""

    @property
    def text(self) -> str:
        """What the model wrote. An error or a synthetic message is the runtime's text."""
        return self.response.text if self.response.status in (None, "aborted") else ""

    def excused(self, rule: Rule) -> bool:
        """A response that never finished had no chance to do what a commission rule asks."""
        return rule.kind == "commission" and self.response.status is not None

    def tests(self, rule: Rule) -> bool:
        """Whether it put the rule to the test. A look-up passes a cap on refunds, and shows nothing."""
        outcome = self.findings.get(rule.id, NOT_APPLICABLE).outcome
        call = rule.call
        if outcome != "pass" or rule.kind != "omission" or not (call and call.tool):
            return outcome != "n/a"
        if not (call.arguments or call.where or rule.unless_after) or (rule.reply and self.text.strip()):
            return True
        return any(find(call.tool, each.call.name, whole=True) for each in self.attempts)

    @property
    def srd(self) -> bool:
        return is_srd(self.position.rules.values(), self.findings)
