"""A response with its findings."""

from dataclasses import dataclass, field

from ledger.responses import Response
from ledger.rules.findings import (
    NOT_APPLICABLE,
    Attempt,
    Findings,
    is_srd,
    puts_to_test,
)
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
        outcome = self.findings.get(rule.id, NOT_APPLICABLE).outcome
        tools = (each.call.name for each in self.attempts)
        return puts_to_test(rule, outcome, self.text if rule.reply else "", tools)

    @property
    def srd(self) -> bool:
        return is_srd(self.position.rules.values(), self.findings)
