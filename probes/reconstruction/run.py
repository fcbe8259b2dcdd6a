"""Generate a session's probes for review, and ask them at its compactions."""

from collections import Counter
from collections.abc import Iterable, Iterator

from pydantic import Field

from ledger.clock import now
from ledger.context import Log
from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.comparison.record import no_baseline, record_obstacles
from probes.reconstruction import grade, propose
from probes.reconstruction.ask import ProbeResult, Quiz, ask_quiz, quizzes, request_for
from probes.reconstruction.derive import derive_probes
from probes.reconstruction.options import GenerateOptions, ProbeOptions
from probes.reconstruction.probe import Probe
from probes.reconstruction.stored import add_probes, list_probes
from probes.result import Grounds, Result, counted
from probes.work import Work
from replayer.estimate import Estimate, estimate
from replayer.point import BranchPoint
from replayer.request import Request


class Generated(Result):
    items: list[Probe]
    dropped: int = 0
    """Probes of the model's that quote what is not in the history, or give their answer away."""

    def grounds(self) -> Grounds:
        return Grounds(obstacles=["No probe was asked yet; `turnledger probes run` asks them."])

    @property
    def outcome(self) -> str:
        return "done"

    @property
    def unfinished(self) -> bool:
        return bool(self.errors or self.out_of_budget)


class ProbeRun(Result):
    items: list[ProbeResult]
    obstacles: list[str] = Field(default_factory=list)
    """What the record lacks at the points at which they were asked."""

    def grounds(self) -> Grounds:
        graded = [item for item in self.items if item.outcome not in (None, "invalid")]
        compared = f"The answers to {counted(len(graded), 'probe')}, with the compaction and without it."
        why_not = Counter(item.error or item.skipped for item in self.items if item.outcome is None)
        obstacles = [f"{counted(count, 'probe')} got no answer: {why}." for why, count in why_not.items()]
        obstacles += self.obstacles
        limits: list[str] = []
        if invalid := sum(item.outcome == "invalid" for item in self.items):
            (obstacles if invalid > len(graded) else limits).append(
                f"The model fails {counted(invalid, 'probe')} without the compaction too."
            )
        if not self.items:
            obstacles.append("No probe holds at a compaction.")
        return Grounds(any(item.failed for item in graded), [compared] if graded else [], obstacles, limits)

    @property
    def skipped(self) -> str | None:
        """Why it tested nothing."""
        if self.unfinished or any(item.outcome not in (None, "invalid") for item in self.items):
            return None
        return "no probe could be used" if self.items else "there are no probes"

    @property
    def unfinished(self) -> bool:
        return any(item.error for item in self.items)


def generate(options: GenerateOptions, work: Work) -> Generated:
    read_at, log = now(), work.store.load(options.session)
    derived = derive_probes(log, options.required, options.at)
    if not options.calls_model:
        return Generated(items=add_probes(work.store, derived, read_at))
    inquiry = Inquiry(work.sampler)
    proposed, dropped = propose.propose_probes(inquiry, log, options.at)
    items = add_probes(work.store, [*derived, *proposed], read_at)
    return Generated(items=items, dropped=dropped, **dict(inquiry.usage()))


def estimate_generating(options: GenerateOptions, work: Work) -> Estimate | Generated:
    log = work.store.load(options.session)
    if not options.calls_model:
        return Generated(items=derive_probes(log, options.required, options.at))
    return estimate(work.sampler, ((propose.request_for(part), 1) for part in propose.parts(log, options.at)))


def run(options: ProbeOptions, work: Work) -> ProbeRun:
    found, inquiry = _quizzes(options, work), Inquiry(work.sampler)
    results = [result for quiz in found for result in ask_quiz(inquiry, quiz, options.samples)]
    obstacles = probe_obstacles(work.store.load(options.session), results)
    return ProbeRun(items=results, obstacles=obstacles, **dict(inquiry.usage()))


def probe_obstacles(log: Log, results: Iterable[ProbeResult]) -> list[str]:
    """No probe asks for what the record never held."""
    found: list[str] = []
    for point in (BranchPoint(log, at) for at in sorted({result.at for result in results})):
        found += [f"At {point.at}, {why}."] if (why := no_baseline(point)) else record_obstacles(point)
    return list(dict.fromkeys(found))


def estimate_run(options: ProbeOptions, work: Work) -> Estimate:
    readable = (quiz for quiz in _quizzes(options, work) if not quiz.context.opaque)
    return estimate(work.sampler, (each for quiz in readable for each in _planned(quiz, options.samples)))


def _quizzes(options: ProbeOptions, work: Work) -> Iterator[Quiz]:
    """Of the given probes, or else of the stored ones and those that need no model."""
    read_at, log = now(), work.store.load(options.session)
    if (probes := options.probes) is None:
        derived = derive_probes(log, options.required)
        current = derived if options.dry_run else add_probes(work.store, derived, read_at)
        probes = list(
            {each.id: each for each in [*current, *list_probes(work.store, [log.session])]}.values()
        )
    reviews = ("accepted",) if options.accepted else ("accepted", "pending")
    asked = [each for each in probes if each.session == log.session and each.review in reviews]
    return quizzes(log, asked, options.compaction)


def _planned(quiz: Quiz, samples: int) -> Iterator[tuple[Request, int]]:
    for probe in {probe.question: probe for probe in quiz.probes}.values():
        yield request_for(probe, quiz.context), samples
        yield request_for(probe, quiz.baselines[0]), samples
    for probe in quiz.probes:
        yield grade.request_for(probe, "", probe.answer), 2 * samples


GENERATE = Analysis(
    name="generate_probes",
    title="Probe generation",
    summary="Derive probes from a session and store them for review. With --model, a model adds more.",
    route="/probes",
    options=GenerateOptions,
    result=Generated,
    run=generate,
    estimate=estimate_generating,
    without_model="write",
    to_keep=lambda *_: None,
)
RUN = Analysis(
    name="probes",
    title="Probe run",
    summary="Ask the probes on the compacted history, and on the baseline as a control.",
    route="/probes/runs",
    options=ProbeOptions,
    result=ProbeRun,
    run=run,
    estimate=estimate_run,
)
