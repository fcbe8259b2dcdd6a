"""One compactor at the gate: its arm at each point, and where its probes are asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ledger.context import build_context
from probes.comparison.notes import why_skipped
from probes.comparison.pairs import Contest
from probes.comparison.record import no_baseline, record_obstacles
from probes.comparison.samples import Comparison
from probes.gate.against import CURRENT
from probes.gate.bench import Bench
from probes.gate.result import Place, Skipped
from probes.reconstruction import Probe
from probes.reconstruction.ask import BASELINES, Quiz, quiz_of, quizzes
from replayer.compactors import Compactor, Recipe, Trial
from replayer.point import Arm
from replayer.request import ModelError, TooLong
from replayer.rollouts import refusal

UNCHANGED = "the compacted context is the whole history, so there is nothing to test"


class Arms(NamedTuple):
    own: Arm
    rival: Arm | None
    """The current compactor's, with `--against`."""


@dataclass
class CandidateCompactor:
    bench: Bench
    compactor: Compactor | None
    """None for the recorded compactions."""
    current: "CandidateCompactor | None" = None
    """The one that it must be no worse than."""
    skipped: dict[Place, Skipped] = field(default_factory=dict)
    errors: list[ModelError] = field(default_factory=list)
    trials: dict[str, Trial] = field(default_factory=dict)
    """By session."""

    @property
    def name(self) -> str:
        return self.compactor.name if self.compactor else "recorded"

    def notes(self, sessions: set[str]) -> Iterator[str]:
        if any(trial.truncated for trial in self.trials.values()):
            yield f"Some summaries of {self.name} were cut off; raise --max-tokens."
        learned_from = self.compactor.learned_from if isinstance(self.compactor, Recipe) else ()
        if seen := len(sessions.intersection(learned_from)):
            yield (
                f"{self.name} learned from {seen} of its {len(sessions)} session(s) here, "
                "and a pass on those proves little. Gate it on others."
            )

    def start(self, places: Sequence[Place]) -> list[Contest | ModelError | None]:
        """Draw these points' summaries and references."""
        sampler, by_session = self.bench.inquiry.sampler, dict[str, list[Place]]()
        for place in places:  # A session's points share its summaries, so they go one after another.
            by_session.setdefault(place.session, []).append(place)
        found = sampler.map(lambda own: [(place, self.arms(place)) for place in own], by_session.values())
        arms = dict(each for own in found for each in own)
        return sampler.map(lambda place: self._contest(place, arms[place]), places)

    def arms(self, place: Place) -> Arms | ModelError | None:
        """An error or None where the point is skipped. A summarising compactor calls the model for this."""
        point = self.bench.point(place)
        full = point.history("full")
        if why := no_baseline(point):
            self.skip(place, why, blocks=True)
            return None
        try:
            own = self._arm(place)
            rival = replace(self.current._arm(place), name=CURRENT) if self.current else None
        except ModelError as error:
            return self.fail(place, error, of_compactor=True)
        arms = [own, rival] if rival else [own]
        if why := why_skipped(full, *arms):
            self.skip(place, why)
            return None
        if all(arm.same_as(full) for arm in arms):
            lacking = next(record_obstacles(point), "").rstrip(".")  # It may hide the compaction itself.
            self.skip(place, lacking or UNCHANGED, blocks=bool(lacking))
            return None
        if why := refusal(self.bench.inquiry.sampler, full, *arms):
            return self.fail(place, ModelError(why))
        return Arms(own, rival)

    def quizzes(self, session: str, probes: Sequence[Probe]) -> Iterator[Quiz]:
        subject = self.bench.subject(session)
        if self.compactor is None:
            yield from quizzes(subject.log, probes)
            return
        for cut in subject.cuts:
            if any(probe.holds_at(cut) for probe in probes):
                try:
                    arm = self._arm(place := Place(session=session, at=cut))
                except ModelError as error:
                    self.fail(place, error, of_compactor=True)
                else:
                    baselines = [build_context(subject.log, cut, history) for history in BASELINES]
                    yield quiz_of(probes, arm.context, baselines, subject.log)

    def fail(self, place: Place, error: ModelError, of_compactor: bool = False) -> ModelError:
        """A history that is too long for the model rules out no pass, unless it defeats the compactor."""
        self.errors.append(error)
        self.skip(place, str(error), blocks=of_compactor or not isinstance(error, TooLong))
        return error

    def skip(self, place: Place, reason: str, blocks: bool = False) -> None:
        context = self.bench.point(place).context
        self.skipped[place] = Skipped(
            **dict(place),
            compactor=self.name,
            reason=reason,
            error=blocks,
            fidelity=context.fidelity,
            missing=context.missing,
        )

    def _contest(self, place: Place, arms: Arms | ModelError | None) -> Contest | ModelError | None:
        if not isinstance(arms, Arms):
            return arms
        found = self.bench.comparison(place, arms.rival)
        return Contest(found, arms.own) if isinstance(found, Comparison) else self.fail(place, found)

    def _arm(self, place: Place) -> Arm:
        point, bench = self.bench.point(place), self.bench
        if self.compactor is None:
            return point.history("compacted")
        if place.session not in self.trials:
            cuts = bench.subject(place.session).cuts
            self.trials[place.session] = Trial(
                bench.inquiry.sampler, self.compactor, cuts, bench.options.dry_run
            )
        return self.trials[place.session].arm(point)
