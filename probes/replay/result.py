from typing import Literal

from probes.comparison.results import ArmChange, ArmResult, Decided
from probes.result import Grounds, Result, counted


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

    def grounds(self) -> Grounds:
        others = {name: arm for name, arm in self.arms.items() if name != self.baseline}
        if not any(arm.verdict for arm in others.values()):
            return Grounds(obstacles=[self.reason])
        return Grounds.of_parts(
            (f"{name}: " if len(others) > 1 else "", self._grounds_of(name)) for name in others
        )

    @property
    def headline(self) -> str:
        return self.reason

    def _grounds_of(self, name: str) -> Grounds:
        arm, baseline = self.arms[name], self.arms[self.baseline]
        if arm.evidence is None:
            compared = [f"The {name} request with the {self.baseline} request."]
        else:
            samples = f"{counted(arm.samples, f'{name} sample')} with {baseline.samples:,} of {self.baseline}"
            compared = [f"The decisions of {samples}."] if arm.samples else []
        unsettled = [self.reason] if arm.verdict == "inconclusive" else []
        return Grounds.stored(arm.verdict, compared, arm.untested or unsettled)
