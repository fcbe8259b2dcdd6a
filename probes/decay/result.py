"""The document of `decay`. A figure that does not exist is null."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ledger.rules import Kind
from ledger.rules.decay import DecayLimits, RuleLimits
from probes.check.coverage import Unread
from probes.groups import NO_SESSIONS
from probes.rates import Interval, Significance
from probes.result import Grounds, Result, counted, named
from probes.totals import Group, groups_field

Status = Literal["crosses", "below_at_start", "not_reached", "too_little_data"]
OpenInterval = tuple[float | None, float | None]
"""An end is null where it lies outside what was observed."""


class Compliance(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    passed: int = Field(alias="pass")
    n: int
    interval: Interval

    @property
    def rate(self) -> float:
        return self.passed / self.n


class DepthPoint(Compliance):
    depth: int
    fitted: float


class TokenPoint(Compliance):
    tokens: int
    fitted: float


class RuleDecay(RuleLimits, BaseModel):
    kind: Kind
    sessions: int = 0
    statement: str
    """What the figures mean, or why there are none."""
    status: Status = "too_little_data"
    std: float | None = None
    """Safe Turn Depth: where compliance falls to the threshold."""
    interval: OpenInterval | None = None
    reinject_every: int | None = None
    curve: list[DepthPoint] = []
    stb_status: Status = "too_little_data"
    stb: int | None = None
    stb_interval: OpenInterval | None = None
    certified_tokens: int | None = None
    token_curve: list[TokenPoint] = []
    before_compaction: Compliance | None = None
    after_compaction: Compliance | None = None
    warnings: list[str] = []


class Asymmetry(BaseModel):
    """Whether one model breaks omission rules more often than commission rules."""

    model: str | None
    statement: str
    replies: int
    """Those to which both kinds applied."""
    only_omission_broken: int
    """The SRD replies."""
    only_commission_broken: int
    cmh: Significance | None
    mcnemar: Significance | None
    sessions_p: float
    """A sign test with one vote a session. It holds even where a session's replies are correlated."""


class DecayGroup(Group):
    rules: list[RuleDecay]
    asymmetry: list[Asymmetry]
    undecided: int


class DecayReport(DecayLimits, Result):
    threshold: float
    sessions: int
    rules: list[RuleDecay]
    asymmetry: list[Asymmetry]
    undecided: int = 0
    """Findings that are left out, since no pattern or judge settled them."""
    unread: Unread = Unread()
    notes: list[str]
    groups: list[DecayGroup] | None = groups_field()

    def grounds(self) -> Grounds:
        if not self.sessions:
            return Grounds(obstacles=[NO_SESSIONS])
        measured = [rule for rule in self.rules if rule.status != "too_little_data"]
        depths = [
            f"{rule.id} at {self.unit}s {rule.curve[0].depth} to {rule.curve[-1].depth}" for rule in measured
        ]
        obstacles = [
            f"{rule.id}: {rule.statement}" for rule in self.rules if rule.status == "too_little_data"
        ]
        if self.undecided:
            obstacles.append(f"{counted(self.undecided, 'finding')} could not be decided.")
        return Grounds(
            failed=any(rule.status != "not_reached" for rule in measured),
            compared=[f"Compliance with {named(depths)}."] if measured else [],
            obstacles=[*obstacles, *self.unread.sentences()],
        )

    @property
    def outcome(self) -> str:
        return "done"

    @property
    def exit_code(self) -> int:
        return 2 if self.model and self.undecided else 0  # It measures: a rule that decays is no error.
