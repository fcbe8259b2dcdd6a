"""Run a gate, or say what it would cost."""

import math
from collections.abc import Iterator
from itertools import chain

from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.comparison.judge import Judge
from probes.comparison.notes import notes_before_sampling, notes_on
from probes.comparison.samples import Comparison, PairSource
from probes.gate.candidate import CandidateCompactor
from probes.gate.options import GateOptions
from probes.gate.plan import gather
from probes.gate.result import CompactorResult, Gate
from probes.gate.summary import summarise_compactor, summarise_gate
from probes.reconstruction.ask import ask_quiz, request_for
from probes.verdict import Evidence, sample_exactly, sample_until_verdict
from probes.work import Work
from replayer.estimate import Estimate, estimate
from replayer.point import BranchPoint
from replayer.request import ModelError, OutOfBudget, Request
from replayer.rollouts import baseline_arm, find_baseline


def run_gate(options: GateOptions, work: Work) -> Gate:
    """Every sample is stored, so running it again resumes it."""
    sampler, (candidates, notes) = work.sampler, _candidates(options, work)
    trials = [trial for candidate in candidates for trial in candidate.trials]
    inquiry = Inquiry(sampler, [message for trial in trials for message in trial.unusable])
    points = list(dict.fromkeys(chain.from_iterable(candidate.arms for candidate in candidates)))
    sampler.expected = len(points) + (len(candidates) + 1) * options.pairs(len(points)) if points else None
    found = dict(
        zip(points, sampler.map(lambda point: _start_sampling(inquiry, point, options), points), strict=True)
    )
    results = [_test(inquiry, candidate, found, options) for candidate in candidates]
    failures = [error for candidate in candidates for error in (*candidate.failures, *candidate.too_long)]
    if failures and not isinstance(failures[0], OutOfBudget) and not any(each.points for each in results):
        raise type(failures[0])(f"no point could be compared: {failures[0]}")
    notes += [
        note
        for comparison in found.values()
        if isinstance(comparison, Comparison)
        for note in notes_on(comparison)
    ]
    skipped = [each for candidate in candidates for each in candidate.skipped]
    return summarise_gate(results, skipped, notes, inquiry.usage())


def estimate_gate(options: GateOptions, work: Work) -> Estimate:
    sampler, (candidates, notes) = work.sampler, _candidates(options, work)
    planned = [each for candidate in candidates for each in _planned(candidate, options)]
    baseline_draws: dict[BranchPoint, int] = {}
    for candidate in candidates:
        notes.append(
            f"Points of {candidate.name}: {len(candidate.arms)} to test, {len(candidate.skipped)} skipped."
        )
        for point in candidate.arms:
            baseline_draws[point] = max(baseline_draws.get(point, 0), _draws(candidate, options))
    for point, draws in baseline_draws.items():
        planned.append((baseline_arm(sampler, point).request(), 1 + draws))
        notes += notes_before_sampling(point)
    notes.append("Look-ups that are fed back, a judge and the grading of probes add calls.")
    return estimate(sampler, planned, dict.fromkeys(notes))


def _candidates(options: GateOptions, work: Work) -> tuple[list[CandidateCompactor], list[str]]:
    subjects, left_out = gather(work.store, work.sampler.model, options, work.progress)
    candidates = [CandidateCompactor(compactor) for compactor in options.candidates]
    notes = [f"--max-points left out {left_out} of the points."] if left_out else []
    for candidate in candidates:
        for subject in subjects:
            candidate.prepare(work.sampler, subject, options.setup(work.sampler.model), options.dry_run)
        notes += candidate.notes
    return candidates, notes


def _start_sampling(inquiry: Inquiry, point: BranchPoint, options: GateOptions) -> Comparison | ModelError:
    try:
        return Comparison(point, find_baseline(inquiry.sampler, point), Judge(inquiry, point, options.judge))
    except ModelError as error:
        return error


def _test(
    inquiry: Inquiry,
    candidate: CandidateCompactor,
    found: dict[BranchPoint, Comparison | ModelError],
    options: GateOptions,
) -> CompactorResult:
    contests = []
    for point, arm in list(candidate.arms.items()):
        if isinstance(comparison := found[point], Comparison):
            contests.append((comparison, arm))
        else:
            candidate.skip(point, comparison)
    evidence = Evidence(
        [comparison.reference.decision for comparison, _ in contests], options.alpha, options.margin
    )
    source = PairSource(inquiry.sampler, contests)
    if options.samples:
        sample_exactly(evidence, source, options.samples)
    else:
        sample_until_verdict(evidence, source, options.pairs(len(contests)))
    for comparison, arm in contests:
        if failure := comparison.failure(arm):
            candidate.skip(comparison.point, failure)
    probes = [result for quiz in candidate.quizzes for result in ask_quiz(inquiry, quiz)]
    stopped = inquiry.sampler.out_of_budget
    return summarise_compactor(candidate, contests, evidence, probes, str(stopped) if stopped else None)


def _draws(candidate: CandidateCompactor, options: GateOptions) -> int:
    return math.ceil(options.pairs(len(candidate.arms)) / max(len(candidate.arms), 1))


def _planned(candidate: CandidateCompactor, options: GateOptions) -> Iterator[tuple[Request, int]]:
    yield from ((arm.request(), _draws(candidate, options)) for arm in candidate.arms.values())
    yield from ((request, 1) for trial in candidate.trials for request in trial.requests)
    for quiz in candidate.quizzes:
        contexts = (quiz.context, quiz.baselines[0])
        yield from ((request_for(probe, context), 1) for probe in quiz.probes for context in contexts)


GATE = Analysis(
    name="gate",
    title="Gate",
    summary="Test whether compaction changes decisions. Exits 0 on pass, 1 on fail and 3 if inconclusive.",
    route="/gates",
    options=GateOptions,
    result=Gate,
    run=run_gate,
    estimate=estimate_gate,
    section="Gates",
)
