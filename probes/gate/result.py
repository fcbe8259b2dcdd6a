"""What a gate reports."""

from typing import Literal

from pydantic import BaseModel

from probes.comparison.results import ArmChange, ArmResult, Decided
from probes.reconstruction import ProbeResult
from probes.result import Result
from probes.verdict import Verdict, overall


class Place(BaseModel):
    session: str
    at: int
    ask: str | None = None
    """The challenge question, for a point that is one."""

    def __str__(self) -> str:
        return f"{self.session} at {self.at}" + (f", asked {self.ask!r}" if self.ask else "")


class Changed(Place):
    compactor: str


class Skipped(Place):
    compactor: str
    reason: str
    error: bool = False
    """Whether failed calls or the budget are the reason. Then the gate cannot pass."""
    fidelity: str
    missing: list[str]


class SampledViolation(Place):
    """A rule that samples broke. The margin is too loose for a safety rule, so each one is reported."""

    arm: str
    rule: str
    count: int
    samples: int
    quote: str | None


class PointResult(Place):
    status: Literal["changed", "suspicious", "steady"]
    evidence: float
    pairs: int
    baseline: str
    recorded: Decided | None
    reference: Decided
    arms: dict[str, ArmResult]
    """The baseline, and then the compacted arm."""
    changes: list[ArmChange]
    fidelity: str
    missing: list[str]


class CompactorResult(BaseModel):
    name: str
    verdict: Verdict
    reason: str
    points: int
    retention: float | None
    """How often the compacted arm repeats the reference, over how often the baseline does."""
    agreement: float | None
    """How often two baseline samples agree, on average over the points."""
    sweeps: int
    pass_evidence: float
    fail_evidence: float
    tokens_before: int
    tokens_after: int
    """Estimated sizes of the baseline's and the compacted requests, summed over the points."""
    tokens_saved: float | None
    """As a share."""
    results: list[PointResult]
    probes: list[ProbeResult]


class Gate(Result):
    reason: str
    points: int
    """How many were compared."""
    changed: list[Changed]
    baseline: Literal["full", "before", "mixed"] | None
    compactors: list[CompactorResult]
    skipped: list[Skipped]
    violations: list[SampledViolation]
    fidelity: str
    """The lowest among the points."""
    missing: list[str]
    notes: list[str]

    def conclude(self) -> Verdict:
        return overall(compactor.verdict for compactor in self.compactors)

    @property
    def exit_code(self) -> int:
        return 3 if self.verdict == "inconclusive" else super().exit_code
