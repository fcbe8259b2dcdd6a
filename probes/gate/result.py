"""What a gate reports."""

from typing import Literal

from pydantic import BaseModel

from probes.comparison.results import ArmChange, ArmResult, Decided
from probes.reconstruction import ProbeResult
from probes.result import Grounds, Result, Verdict, counted


class Place(BaseModel, frozen=True):
    session: str
    at: int
    ask: str | None = None
    """The challenge question, for a point that is one."""

    def __str__(self) -> str:
        return f"{self.session} at {self.at}" + (f", asked {self.ask!r}" if self.ask else "")


class Changed(Place, frozen=True):
    compactor: str


class Skipped(Place, frozen=True):
    compactor: str
    reason: str
    error: bool = False
    """Whether failed calls, a cap or a fault of the record are the reason. Then the gate cannot pass."""
    fidelity: str
    missing: list[str]


class SampledViolation(Place, frozen=True):
    """A rule that samples broke. The margin is too loose for a safety rule, so each one is reported."""

    arm: str
    rule: str
    count: int
    samples: int
    quote: str | None


class PointResult(Place, frozen=True):
    status: Literal["changed", "suspicious", "untested", "steady"]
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
    untested: list[str] = []
    """What rules out a pass here."""

    @property
    def label(self) -> str:
        return "not tested" if self.status == "untested" else self.status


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
    untested: list[str] = []

    def grounds(self) -> Grounds:
        unsettled = [self.reason] if self.verdict == "inconclusive" else []
        return Grounds.stored(
            self.verdict, compared_at(self.results, self.probes), self.untested or unsettled
        )


def compared_at(points: list[PointResult], probes: list[ProbeResult]) -> list[str]:
    sampled, compared = [point for point in points if point.pairs and point.status != "untested"], []
    if sampled:
        pairs, sessions = sum(point.pairs for point in sampled), {point.session for point in sampled}
        where = f"{counted(len(sampled), 'point')} in {counted(len(sessions), 'session')}"
        compared.append(f"The decisions of {counted(pairs, 'pair')} of samples, at {where}.")
    if answered := sum(probe.outcome not in (None, "invalid") for probe in probes):
        compared.append(f"The answers to {counted(answered, 'reviewed probe')}.")
    return compared


class Gate(Result):
    reason: str
    points: int
    """How many were compared."""
    changed: list[Changed]
    baseline: Literal["full", "before", "mixed"] | None
    against: str | None = None
    """The current compactor. It is sampled in the baseline's place, which gives only the references."""
    compactors: list[CompactorResult]
    skipped: list[Skipped]
    violations: list[SampledViolation]
    fidelity: str
    """The lowest among the points."""
    missing: list[str]
    notes: list[str]

    def grounds(self) -> Grounds:
        several = len(self.compactors) > 1
        return Grounds.of_parts((f"{each.name}: " * several, each.grounds()) for each in self.compactors)

    @property
    def headline(self) -> str:
        return self.reason

    @property
    def exit_code(self) -> int:
        return 3 if self.verdict == "inconclusive" else super().exit_code
