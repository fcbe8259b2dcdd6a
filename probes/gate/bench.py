"""What a gate's compactors share: sessions, points and baselines. Each is made when it is first needed."""

from dataclasses import dataclass, field

from ledger.store import Store
from probes.asking import Inquiry
from probes.comparison.judge import Judge
from probes.comparison.notes import why_skipped
from probes.comparison.record import no_baseline
from probes.comparison.samples import Comparison
from probes.gate.options import GateOptions
from probes.gate.plan import Subject
from probes.gate.result import Place
from replayer.point import Arm, BranchPoint
from replayer.request import ModelError
from replayer.rollouts import find_baseline


@dataclass
class Bench:
    store: Store
    options: GateOptions
    inquiry: Inquiry
    subjects: dict[str, Subject] = field(default_factory=dict)
    points: dict[Place, BranchPoint] = field(default_factory=dict)
    comparisons: dict[Place, Comparison | ModelError] = field(default_factory=dict)

    def subject(self, session: str) -> Subject:
        if session not in self.subjects:
            self.subjects[session] = Subject.load(self.store, self.options, session)
        return self.subjects[session]

    def point(self, place: Place) -> BranchPoint:
        if place not in self.points:
            setup = self.options.setup(self.inquiry.sampler.model)
            self.points[place] = BranchPoint(self.subject(place.session).log, place.at, setup, place.ask)
        return self.points[place]

    def is_skipped(self, place: Place) -> bool:
        """Whether it is known without a call that the point will not be tested."""
        point = self.point(place)
        full = point.history("full")
        if no_baseline(point) or why_skipped(full):
            return True
        recorded = point.history("compacted")
        return not self.options.alters_histories and bool(why_skipped(recorded) or recorded.same_as(full))

    def comparison(self, place: Place, rival: Arm | None) -> Comparison | ModelError:
        """The first call for a point samples its reference decision."""
        if place not in self.comparisons:
            point, inquiry = self.point(place), self.inquiry
            try:
                baseline = find_baseline(inquiry.sampler, point)
                judge = Judge(inquiry, point, self.options.judge)
                self.comparisons[place] = Comparison(point, baseline, judge, rival)
            except ModelError as error:
                self.comparisons[place] = error
        return self.comparisons[place]
