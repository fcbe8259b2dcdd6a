"""One compactor at the gate: its arm at each point, and its answers to the probes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ledger.context import build_context
from probes.comparison.notes import why_skipped
from probes.gate.plan import Subject, place_of
from probes.gate.result import Skipped
from probes.reconstruction.ask import BASELINES, Quiz, quiz_of, quizzes
from replayer.compactors import Compactor, Recipe, Trial
from replayer.point import Arm, BranchPoint, Setup
from replayer.request import ModelError, TooLong
from replayer.rollouts import refusal
from replayer.sampler import Sampler

UNCHANGED = "the compacted context is the whole history, so there is nothing to test"


@dataclass
class CandidateCompactor:
    compactor: Compactor | None
    """None for the recorded compactions."""
    arms: dict[BranchPoint, Arm] = field(default_factory=dict)
    quizzes: list[Quiz] = field(default_factory=list)
    """Where its probes are asked."""
    skipped: list[Skipped] = field(default_factory=list)
    failures: list[ModelError] = field(default_factory=list)
    too_long: list[TooLong] = field(default_factory=list)
    """Running again cannot mend these, so they do not stand in the way of a pass."""
    trials: list[Trial] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.compactor.name if self.compactor else "recorded"

    @property
    def notes(self) -> Iterator[str]:
        if any(trial.truncated for trial in self.trials):
            yield f"Some summaries of {self.name} were cut off; raise --max-tokens."
        learned_from = self.compactor.learned_from if isinstance(self.compactor, Recipe) else ()
        sessions = {point.session for point in self.arms}
        if seen := len(sessions.intersection(learned_from)):
            yield (
                f"{self.name} learned from {seen} of its {len(sessions)} session(s) here, "
                "and a pass on those proves little. Gate it on others."
            )

    def prepare(self, sampler: Sampler, subject: Subject, setup: Setup, dry_run: bool = False) -> None:
        """Add the subject's arms and probes. A summarising compactor calls the model for this."""
        trial = Trial(sampler, self.compactor, subject.cuts, dry_run) if self.compactor else None
        for point in subject.points:
            if (arm := self._arm(point, trial)) is None:
                continue
            if why := why_skipped(point.history("full"), arm):
                self.skip(point, why)
            elif arm.same_as(point.history("full")):
                self.skip(point, UNCHANGED)
            elif why := refusal(sampler, point.history("full"), arm):
                self.skip(point, ModelError(why))
            else:
                self.arms[point] = arm
        if trial:
            self.quizzes += self._trial_quizzes(subject, trial, setup)
            self.trials.append(trial)
        else:
            self.quizzes += quizzes(subject.log, subject.probes)

    def skip(self, point: BranchPoint, why: str | ModelError) -> None:
        self.arms.pop(point, None)
        if isinstance(why, TooLong):
            self.too_long.append(why)
        elif isinstance(why, ModelError):
            self.failures.append(why)
        self.skipped.append(
            Skipped(
                **dict(place_of(point)),
                compactor=self.name,
                reason=str(why),
                error=not isinstance(why, str | TooLong),
                fidelity=point.context.fidelity,
                missing=point.context.missing,
            )
        )

    def _arm(self, point: BranchPoint, trial: Trial | None) -> Arm | None:
        try:
            return trial.arm(point) if trial else point.history("compacted")
        except ModelError as error:
            self.skip(point, error)
            return None

    def _trial_quizzes(self, subject: Subject, trial: Trial, setup: Setup) -> Iterator[Quiz]:
        log = subject.log
        for cut in subject.cuts:
            due = any(probe.holds_at(cut) for probe in subject.probes)
            if due and (arm := self._arm(BranchPoint(log, cut, setup), trial)):
                baselines = [build_context(log, cut, history) for history in BASELINES]
                yield quiz_of(subject.probes, arm.context, baselines, log)
