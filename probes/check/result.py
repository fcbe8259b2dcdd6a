from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, computed_field

from ledger.rules import Kind
from probes.check.counts import RuleRate
from probes.check.coverage import Unread, no_such_tool
from probes.check.visibility import Cause
from probes.groups import NO_SESSIONS
from probes.result import Grounds, Result, counted, named
from probes.totals import Group, groups_field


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
    tested: int = Field(default_factory=lambda given: given["passed"] + given["fail"])
    """Responses that put it to the test. For a rule on a tool's arguments, those that called the tool."""
    unknown_tool: str | None = None
    """Its tool's pattern, if none of the sessions offered or called such a tool."""
    absent_argument: str | None = None
    """An argument of its `where` that no call of its tool has."""
    unverified: int = 0
    """Responses that needed approval, in a format that records no grants. They count as `na`."""
    undecided: int = 0
    """Responses on which a `judge` rule, or a constraint without a pattern, has no finding."""
    causes: dict[Cause, int] = {}
    violations: list[Violation] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rate(self) -> float | None:
        """The share of the tested responses that broke it."""
        return self.fail / self.tested if self.tested else None

    def obstacles(self) -> Iterator[str]:
        if self.unknown_tool:
            yield no_such_tool(self.id, self.unknown_tool)
        if self.undecided:
            yield f"Rule {self.id!r} is undecided on {counted(self.undecided, 'response')}."
        if self.unverified:
            yield (
                f"Rule {self.id!r} asks for approval in {counted(self.unverified, 'response')} "
                "whose format records no grants; give it `granted_by`."
            )


class CheckGroup(Group):
    responses: int
    rules: list[RuleRate]
    srd: int


class CheckReport(Result):
    sessions: int
    responses: int
    rules: list[RuleResult]
    srd: int
    """Responses that pass a commission rule, fail none, and fail an omission rule."""
    srd_replies: list[SrdReply]
    unread: Unread = Unread()
    notes: list[str]
    groups: list[CheckGroup] | None = groups_field()

    @property
    def violated(self) -> bool:
        return any(rule.fail for rule in self.rules)

    def grounds(self) -> Grounds:
        if not self.sessions:
            return Grounds(obstacles=[NO_SESSIONS])
        tested = [f"{rule.id} on {counted(rule.tested, 'response')}" for rule in self.rules if rule.tested]
        obstacles = [*(each for rule in self.rules for each in rule.obstacles()), *self.unread.sentences()]
        idle = [rule.id for rule in self.rules if not (rule.tested or any(rule.obstacles()))]
        limits = [f"No response put rule {id!r} to the test." for id in idle]
        limits += [
            f"Rule {rule.id!r} tests the argument {rule.absent_argument[:80]!r}, which no such call has."
            for rule in self.rules
            if rule.absent_argument
        ]
        compared = [f"{counted(len(tested), 'rule')}: {named(tested)}."] if tested else []
        return Grounds(self.violated, compared, obstacles if self.rules else self.notes, limits)

    @property
    def unfinished(self) -> bool:
        return bool(self.model) and any(rule.undecided for rule in self.rules)
