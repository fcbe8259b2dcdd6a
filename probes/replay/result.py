from typing import Literal

from probes.comparison.results import ArmChange, ArmResult, Decided
from probes.result import Result
from probes.verdict import Verdict, overall


class Replay(Result):
    session: str
    at: int
    ask: str | None
    reason: str = ""
    skipped: str | None = None
    """Why nothing was sampled."""
    baseline: str
    recorded: Decided | None
    reference: Decided | None = None
    reference_from: Literal["recorded", "sample"] | None = None
    arms: dict[str, ArmResult]
    changes: list[ArmChange]
    fidelity: str
    missing: list[str]
    notes: list[str]

    def conclude(self) -> Verdict:
        return overall(
            arm.verdict or "inconclusive" for name, arm in self.arms.items() if name != self.baseline
        )
