"""The document of an explanation."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel, Field

from probes.comparison.results import ArmChange, ArmResult, Decided
from probes.result import Grounds, Result, counted
from probes.verdict import MARGIN

Finding = Literal["compaction", "happens_anyway", "not_reproduced", "unknown"]


class Quote(BaseModel):
    seq: int
    speaker: str
    text: str
    """Verbatim. Of a long event, the passages that the pin holds, or else its start."""


class Check(BaseModel):
    """New samples, drawn after the search, with the repair and without it."""

    confirmed: bool
    pairs: int
    good_with: int
    good_without: int


class Explanation(Result):
    session: str
    at: int
    call: str | None = None
    finding: Finding = "unknown"
    reason: str = ""
    skipped: str | None = None
    """Why nothing was sampled."""
    causes: list[int] = Field(default_factory=list)
    """The seqs of a minimal set of lost events that restores the decision."""
    quotes: list[Quote] = Field(default_factory=list)
    verified: bool = False
    """Whether new samples confirmed the causes."""
    pin: str | None = None
    """Text that restores the decision. It is given only if new samples confirmed it too."""
    pin_tokens: int | None = None
    """What the pin adds to each request, estimated."""
    causes_check: Check | None = None
    pin_check: Check | None = None
    dropped: int = 0
    """How many events the baseline holds and the compacted context does not."""
    baseline: str
    recorded: Decided | None = None
    arms: dict[str, ArmResult]
    """The samples that settled the finding."""
    evidence: float | None = None
    """That the arms decide differently; 1 is none."""
    changes: list[ArmChange] = Field(default_factory=list)
    fidelity: str
    missing: list[str]
    notes: list[str]
    obstacles: list[str] = Field(default_factory=list)
    limits: list[str] = Field(default_factory=list)

    def grounds(self) -> Grounds:
        pairs = min((arm.samples for arm in self.arms.values()), default=0)
        compared = f"The decisions of {counted(pairs, 'pair')} of compacted and {self.baseline} samples."
        obstacles = [
            *self.obstacles,
            *([f"Stopped early: {self.out_of_budget}."] if self.out_of_budget else []),
        ]
        if self.finding == "unknown":
            obstacles.insert(0, self.reason)
        elif self.finding == "not_reproduced":
            obstacles.append("No arm does what the agent did, so its cause could not show.")
        elif self.finding == "happens_anyway" and self._gap > MARGIN:
            obstacles.append("The arms are too far apart to rule out that the compaction adds to it.")
        return Grounds(self.finding == "compaction", [compared] if pairs else [], obstacles, self.limits)

    @property
    def _gap(self) -> float:
        """The share of the baseline's samples that the compacted arm does not match."""
        baseline, compacted = (
            Counter({each.key: each.count for each in arm.decisions}) for arm in self.arms.values()
        )
        return (baseline - compacted).total() / max(baseline.total(), 1)

    @property
    def outcome(self) -> str:
        return self.finding

    @property
    def exit_code(self) -> int:
        return 0  # Finding the cause is what was asked for.
