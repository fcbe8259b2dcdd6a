"""Run a gate, or say what it would cost."""

import math
from collections.abc import Iterator
from itertools import chain

from ledger.store import Store
from probes.asking import Inquiry
from probes.comparison.bench import Bench, PairSource
from probes.comparison.judge import Judge
from probes.comparison.notes import notes_before_sampling, notes_on
from probes.gate.candidate import Candidate
from probes.gate.document import CompactorResult, Gate
from probes.gate.plan import Plan, gather
from probes.gate.summary import summarise_compactor, summarise_gate
from probes.reconstruction.run import request_for, run_setting
from probes.verdict import Evidence, sample_exactly, sample_until_verdict
from replayer.estimate import Estimate, estimate
from replayer.point import BranchPoint
from replayer.request import ModelError, OutOfBudget, Request
from replayer.rollouts import baseline_arm, find_baseline
from replayer.sampler import Sampler


def run_gate(store: Store, sampler: Sampler, plan: Plan) -> Gate:
    """Every sample is stored, so running it again resumes it."""
    candidates, notes = _candidates(store, sampler, plan)
    trials = [trial for candidate in candidates for trial in candidate.trials]
    inquiry = Inquiry(sampler, [message for trial in trials for message in trial.unusable])
    points = list(dict.fromkeys(chain.from_iterable(candidate.arms for candidate in candidates)))
    sampler.expected = len(points) + (len(candidates) + 1) * plan.pairs(len(points)) if points else None
    found = dict(zip(points, sampler.map(lambda point: _bench(inquiry, point, plan), points), strict=True))
    results = [_test(inquiry, candidate, found, plan) for candidate in candidates]
    failures = [error for candidate in candidates for error in (*candidate.failures, *candidate.too_long)]
    if failures and not isinstance(failures[0], OutOfBudget) and not any(each.points for each in results):
        raise type(failures[0])(f"no point could be compared: {failures[0]}")
    notes += [note for bench in found.values() if isinstance(bench, Bench) for note in notes_on(bench)]
    skipped = [each for candidate in candidates for each in candidate.skipped]
    return summarise_gate(results, skipped, notes, inquiry.usage())


def estimate_gate(store: Store, sampler: Sampler, plan: Plan) -> Estimate:
    candidates, notes = _candidates(store, sampler, plan, dry_run=True)
    planned = [each for candidate in candidates for each in _planned(candidate, plan)]
    baseline_draws: dict[BranchPoint, int] = {}
    for candidate in candidates:
        notes.append(
            f"Points of {candidate.name}: {len(candidate.arms)} to test, {len(candidate.skipped)} skipped."
        )
        for point in candidate.arms:
            baseline_draws[point] = max(baseline_draws.get(point, 0), _draws(candidate, plan))
    for point, draws in baseline_draws.items():
        planned.append((baseline_arm(sampler, point).request(), 1 + draws))
        notes += notes_before_sampling(point)
    notes.append("Look-ups that are fed back, a judge and the grading of probes add calls.")
    return estimate(sampler, planned, dict.fromkeys(notes))


def _candidates(
    store: Store, sampler: Sampler, plan: Plan, dry_run: bool = False
) -> tuple[list[Candidate], list[str]]:
    subjects, left_out = gather(store, plan, sampler.progress)
    candidates = [Candidate(compactor) for compactor in plan.compactors]
    notes = [f"--max-points left out {left_out} of the points."] if left_out else []
    for candidate in candidates:
        for subject in subjects:
            candidate.prepare(sampler, subject, plan.setup, dry_run)
        notes += candidate.notes
    return candidates, notes


def _bench(inquiry: Inquiry, point: BranchPoint, plan: Plan) -> Bench | ModelError:
    try:
        return Bench(point, find_baseline(inquiry.sampler, point), Judge(inquiry, point, plan.judge))
    except ModelError as error:
        return error


def _test(
    inquiry: Inquiry, candidate: Candidate, found: dict[BranchPoint, Bench | ModelError], plan: Plan
) -> CompactorResult:
    contests = []
    for point, arm in list(candidate.arms.items()):
        if isinstance(bench := found[point], Bench):
            contests.append((bench, arm))
        else:
            candidate.skip(point, bench)
    evidence = Evidence([bench.reference.decision for bench, _ in contests], plan.alpha, plan.margin)
    source = PairSource(inquiry.sampler, contests)
    if plan.samples:
        sample_exactly(evidence, source, plan.samples)
    else:
        sample_until_verdict(evidence, source, plan.pairs(len(contests)))
    for bench, arm in contests:
        if failure := bench.failure(arm):
            candidate.skip(bench.point, failure)
    probes = [result for setting in candidate.settings for result in run_setting(inquiry, setting)]
    stopped = inquiry.sampler.out_of_budget
    return summarise_compactor(candidate, contests, evidence, probes, str(stopped) if stopped else None)


def _draws(candidate: Candidate, plan: Plan) -> int:
    return math.ceil(plan.pairs(len(candidate.arms)) / max(len(candidate.arms), 1))


def _planned(candidate: Candidate, plan: Plan) -> Iterator[tuple[Request, int]]:
    yield from ((arm.request(), _draws(candidate, plan)) for arm in candidate.arms.values())
    yield from ((request, 1) for trial in candidate.trials for request in trial.requests)
    for setting in candidate.settings:
        contexts = (setting.context, setting.baselines[0])
        yield from ((request_for(probe, context), 1) for probe in setting.probes for context in contexts)
