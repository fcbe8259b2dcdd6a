"""Run a gate, or say what it would cost."""

import math
from bisect import bisect
from collections.abc import Iterator

from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.comparison.notes import notes_before_sampling, notes_on
from probes.comparison.pairs import REFERENCE, Contest, PairSource
from probes.gate.against import NoWorse, badness
from probes.gate.bench import Bench
from probes.gate.candidate import Arms, CandidateCompactor
from probes.gate.grounds import Tested
from probes.gate.options import GateOptions
from probes.gate.plan import Plan, make_plan
from probes.gate.result import Gate, Place
from probes.gate.summary import summarise_compactor, summarise_gate
from probes.reconstruction import Probe, ProbeResult
from probes.reconstruction.ask import ask_quiz, request_for
from probes.verdict import Evidence, Pace
from probes.work import Work
from replayer.compactors import Trial
from replayer.estimate import Estimate, estimate
from replayer.request import OutOfBudget, Request
from replayer.rollouts import baseline_arm


def run_gate(options: GateOptions, work: Work) -> Gate:
    """Every sample is stored, so running it again resumes it."""
    plan, candidates = _prepared(options, work)
    inquiry, count = candidates[0].bench.inquiry, len(plan.places)
    work.sampler.expected = count + (len(candidates) + 1) * options.pairs(count) if count else None
    tested = [_test(candidate, plan) for candidate in candidates]
    errors = [error for candidate in candidates for error in candidate.errors]
    if errors and not isinstance(errors[0], OutOfBudget) and not any(each.contests for each in tested):
        raise type(errors[0])(f"no point could be compared: {errors[0]}")
    inquiry.unusable += [why for trial in _trials(candidates) for why in trial.unusable]
    notes = _notes(plan, candidates)
    notes += [note for each in tested for contest in each.contests.values() for note in notes_on(*contest)]
    usage = inquiry.usage()
    return summarise_gate([summarise_compactor(each, plan, usage) for each in tested], tested, notes, usage)


def estimate_gate(options: GateOptions, work: Work) -> Estimate:
    plan, candidates = _prepared(options, work)
    bench, notes, planned = candidates[0].bench, _notes(plan, candidates), list[tuple[Request, int]]()
    controls: dict[Place, tuple[Arms, int]] = {}
    for candidate in candidates:
        usable = {}
        for done, place in enumerate(plan.places):
            work.progress("Rebuilding contexts", done, len(plan.places))
            if isinstance(arms := candidate.arms(place), Arms):
                usable[place] = arms
        draws = math.ceil(options.pairs(len(usable)) / max(len(usable), 1))
        for place, arms in usable.items():
            planned.append((arms.own.request(), draws))
            controls[place] = (arms, max(draws, controls[place][1] if place in controls else 0))
        planned += _planned_probes(candidate, plan)
        notes.append(f"Points of {candidate.name}: {len(usable)} to test, {len(candidate.skipped)} skipped.")
        notes += [
            f"Skipped: {each.reason[:1].upper()}{each.reason[1:]}." for each in candidate.skipped.values()
        ]
    for place, (arms, draws) in controls.items():
        baseline = baseline_arm(work.sampler, bench.point(place)).request()
        planned += [(baseline, 1), (arms.rival.request(), draws)] if arms.rival else [(baseline, 1 + draws)]
        notes += notes_before_sampling(bench.point(place))
    planned += [(request, 1) for trial in _trials(candidates) for request in trial.requests]
    notes += [*plan.obstacles, "Look-ups that are fed back, a judge and the grading of probes add calls."]
    return estimate(work.sampler, planned, dict.fromkeys(notes))


def _prepared(options: GateOptions, work: Work) -> tuple[Plan, list[CandidateCompactor]]:
    bench = Bench(work.store, options, Inquiry(work.sampler))
    current = next((CandidateCompactor(bench, each) for each in options.current), None)
    candidates = [CandidateCompactor(bench, compactor, current) for compactor in options.candidates]
    return make_plan(work.store, options, bench.is_skipped, work.progress), candidates


def _trials(candidates: list[CandidateCompactor]) -> list[Trial]:
    return [trial for each in (*candidates, candidates[0].current) if each for trial in each.trials.values()]


def _notes(plan: Plan, candidates: list[CandidateCompactor]) -> list[str]:
    sessions = {place.session for place in plan.places}
    return [*plan.limits(), *(note for each in candidates for note in each.notes(sessions))]


def _test(candidate: CandidateCompactor, plan: Plan) -> Tested:
    options, places = candidate.bench.options, plan.places
    source = PairSource(
        candidate.bench.inquiry.sampler,
        Evidence([REFERENCE] * len(places), options.alpha, options.margin),
        lambda indexes: candidate.start([places[index] for index in indexes]),
        options,
    )
    if candidate.current:
        source.evidence, source.category = NoWorse(len(places), options.alpha, options.margin), badness
    if places:
        source.sample(_pace(candidate.bench, places[0]))
    contests: dict[int, Contest] = {}
    for index, (comparison, arm) in sorted(source.contests.items()):
        if failure := comparison.failure(arm):
            candidate.fail(places[index], failure)
        else:
            contests[index] = source.contests[index]
    # Threads skipped them in any order.
    candidate.skipped = {place: candidate.skipped[place] for place in places if place in candidate.skipped}
    probes = [each for session, own in plan.probes.items() for each in _answers(candidate, session, own)]
    return Tested(candidate, source.evidence, contests, probes)


def _pace(bench: Bench, first: Place) -> Pace:
    sampler = bench.inquiry.sampler
    budget, model = sampler.budget, sampler.model
    request = baseline_arm(sampler, bench.point(first)).request()
    calls = math.inf if budget.max_calls is None else budget.max_calls - budget.calls
    if price := model.price(request.tokens, model.expected_output(request)):
        calls = min(calls, (budget.cost_cap - budget.cost) / price)
    return Pace.within(calls)


def _answers(candidate: CandidateCompactor, session: str, probes: list[Probe]) -> list[ProbeResult]:
    """With `--against`, a probe fails only where the current compactor answers it."""
    inquiry, cuts = candidate.bench.inquiry, candidate.bench.subject(session).cuts
    results = [each for quiz in candidate.quizzes(session, probes) for each in ask_quiz(inquiry, quiz)]
    if candidate.current and (failed := [each for each in results if each.failed]):
        again = [probe for probe in probes if any(probe.id == each.id for each in failed)]
        today = (
            each for quiz in candidate.current.quizzes(session, again) for each in ask_quiz(inquiry, quiz)
        )
        lost = {(each.id, bisect(cuts, each.at)) for each in today if each.failed}
        for each in failed:
            if (each.id, bisect(cuts, each.at)) in lost:
                each.outcome, each.skipped = None, "the current compactor fails it too"
    return results


def _planned_probes(candidate: CandidateCompactor, plan: Plan) -> Iterator[tuple[Request, int]]:
    for quiz in (quiz for session, own in plan.probes.items() for quiz in candidate.quizzes(session, own)):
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
