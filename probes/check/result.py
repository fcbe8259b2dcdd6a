from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from ledger.rules import Kind
from probes.check.visibility import Cause
from probes.result import Result
from probes.verdict import Verdict


# Not pydantic models: there can be a million of these.
@dataclass(slots=True)
class Violation:
    session: str
    seq: int
    cause: Cause
    """`ignored`: the rule's statement was in what the model saw. `forgotten`: it had been compacted away."""
    quote: Annotated[str | None, Field(exclude_if=lambda quote: quote is None)] = None
    """With secrets masked."""


@dataclass(slots=True)
class SrdReply:
    session: str
    seq: int
    broke: tuple[str, ...]


class RuleResult(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    id: str
    kind: Kind
    text: str
    passed: int = Field(0, alias="pass")
    fail: int = 0
    na: int = 0
    undecided: int = 0
    """Responses on which a `judge` rule, or a constraint without a pattern, has no finding."""
    causes: dict[Cause, int] = {}
    violations: list[Violation] = []


class CheckReport(Result):
    sessions: int
    responses: int
    rules: list[RuleResult]
    srd: int
    """Responses that pass a commission rule, fail none, and fail an omission rule."""
    srd_replies: list[SrdReply]
    notes: list[str]

    @property
    def violated(self) -> bool:
        return any(rule.fail for rule in self.rules)

    def conclude(self) -> Verdict:
        if self.violated:
            return "fail"
        decided = any(rule.passed for rule in self.rules) and not any(rule.undecided for rule in self.rules)
        return "pass" if decided else "inconclusive"

    @property
    def unfinished(self) -> bool:
        return bool(self.model) and any(rule.undecided for rule in self.rules)
