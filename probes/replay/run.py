"""Sample each arm, and compare it with the baseline."""

from ledger.errors import BadInput
from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.comparison import results
from probes.comparison.judge import Judge
from probes.comparison.notes import (
    FULL_TOO_LONG,
    RARE_REFERENCE,
    UNDECIDED,
    notes_before_sampling,
    notes_on,
    why_skipped,
)
from probes.comparison.points import chosen_point
from probes.comparison.samples import Comparison, PairSource, draw
from probes.replay.options import ReplayOptions
from probes.replay.result import Replay
from probes.verdict import (
    Evidence,
    sample_exactly,
    sample_until_verdict,
)
from probes.work import Work
from replayer.arms import named_arm
from replayer.estimate import Estimate, estimate
from replayer.point import Arm, BranchPoint
from replayer.request import OutOfBudget, TooLong
from replayer.rollouts import baseline_arm, find_baseline, refusal
from replayer.sampler import Sampler

SAMPLES_TO_SHOW = 5
"""For each arm, where there is nothing to compare."""


def replay(options: ReplayOptions, work: Work) -> Replay:
    point, sampler = _point(options, work), work.sampler
    baseline, *others = arms = _arms(sampler, point, options)
    report = Replay(
        session=point.session,
        at=point.at,
        ask=point.ask,
        model=sampler.model.name,
        baseline=baseline.name,
        recorded=results.decided(point.recorded, point.rules) if point.recorded else None,
        arms={arm.name: results.unsampled(arm) for arm in arms},
        changes=[],
        fidelity=point.context.fidelity,
        missing=point.context.missing,
        notes=notes_before_sampling(point),
    )
    if why := _why_skipped(point, arms, options):
        return report.model_copy(update={"skipped": why, "reason": f"Skipped: {why}."})
    sampler.expected = 1 + len(arms) * options.pairs
    try:
        found = find_baseline(sampler, point, baseline if options.arms else None)
        comparison = Comparison(point, found, Judge(Inquiry(sampler), point, options.judge))
    except OutOfBudget as error:
        return report.model_copy(update={**dict(sampler.usage()), "reason": f"No samples: {error}."})
    except TooLong as error:
        hint = "; try --arms before,compacted" if options.arms and baseline.name == "full" else ""
        raise TooLong(f"{error}{hint}") from None
    outcomes = {arm.name: _compare(sampler, comparison, arm, options, len(others)) for arm in others}
    if not others:
        _draw_to_show(sampler, comparison, [comparison.baseline], options)
    for arm in others or [comparison.baseline]:
        if failure := comparison.failure(arm):
            raise type(failure)(f"the {arm.name} arm could not be compared: {failure}")
    return _completed(report, comparison, others, outcomes, options)


def estimate_replay(options: ReplayOptions, work: Work) -> Estimate:
    point, sampler = _point(options, work), work.sampler
    arms = _arms(sampler, point, options)
    if why := _why_skipped(point, arms, options):
        return estimate(sampler, [], [f"Skipped: {why}."])
    requests = {arm.request().digest: arm.request() for arm in arms}
    draws = options.pairs if len(requests) > 1 else options.samples or SAMPLES_TO_SHOW
    planned = [(request, draws) for request in requests.values()]
    if not point.recorded_reference(sampler.model.name):
        planned.append((arms[0].request(), 1))
    notes = [*notes_before_sampling(point), "Look-ups that are fed back, and a judge, add calls."]
    if not options.arms and arms[0].name == "before":
        notes.append(FULL_TOO_LONG)
    notes += [
        f"The {arm.name} arm is too long for the model."
        for arm in arms
        if not sampler.model.fits(arm.request())
    ]
    return estimate(sampler, planned, notes)


def _point(options: ReplayOptions, work: Work) -> BranchPoint:
    return chosen_point(
        work.store.load(options.session), options.at, options.setup(work.sampler.model), options.ask
    )


def _arms(sampler: Sampler, point: BranchPoint, options: ReplayOptions) -> list[Arm]:
    named = [named_arm(point, name, options.schemas) for name in options.arms or ()]
    arms = named or [baseline_arm(sampler, point), point.history("compacted")]
    if why := refusal(sampler, *arms):
        raise BadInput(why)
    return arms


def _why_skipped(point: BranchPoint, arms: list[Arm], options: ReplayOptions) -> str | None:
    return (
        why_skipped(*arms) if options.arms else why_skipped(point.history("full"), point.history("compacted"))
    )


def _compare(
    sampler: Sampler, comparison: Comparison, arm: Arm, options: ReplayOptions, rivals: int
) -> Evidence | None:
    """None where the arm is the baseline's own request, so that there is nothing to test."""
    if arm.same_as(comparison.baseline):
        _draw_to_show(sampler, comparison, [comparison.baseline, arm], options)
        return None
    evidence = Evidence([comparison.reference.decision], options.alpha / rivals, options.margin)
    sample = sample_exactly if options.samples else sample_until_verdict
    sample(evidence, PairSource(sampler, [(comparison, arm)]), options.pairs)
    return evidence


def _draw_to_show(sampler: Sampler, comparison: Comparison, arms: list[Arm], options: ReplayOptions) -> None:
    numbers = range(1, (options.samples or SAMPLES_TO_SHOW) + 1)
    draw(sampler, [(comparison, arm, number) for number in numbers for arm in arms])


def _completed(
    report: Replay,
    comparison: Comparison,
    others: list[Arm],
    outcomes: dict[str, Evidence | None],
    options: ReplayOptions,
) -> Replay:
    report = report.model_copy(update=dict(comparison.judge.inquiry.usage()))
    report.baseline = comparison.baseline.name
    report.recorded = (
        results.decided(comparison.recorded, comparison.point.rules) if comparison.recorded else None
    )
    report.reference = results.decided(comparison.reference, comparison.point.rules)
    report.reference_from = "recorded" if comparison.reference_recorded else "sample"
    report.arms = {arm.name: results.arm_result(comparison, arm) for arm in (comparison.baseline, *others)}
    report.notes = notes_on(comparison)
    if not options.arms and report.baseline == "before":
        report.notes.append(FULL_TOO_LONG)
    reasons = []
    for arm in others:
        result, evidence = report.arms[arm.name], outcomes[arm.name]
        if evidence is None:
            result.verdict = "pass"
            reasons.append(f"{arm.name} and {report.baseline} are the same request, so nothing can differ.")
            continue
        result.verdict, result.retention = evidence.verdict, evidence.retention
        result.evidence = evidence.points[0].e
        if result.verdict != "pass":
            report.changes += results.arm_changes(comparison, arm, confirmed=result.verdict == "fail")
        reasons.append(_reason(report, arm.name, evidence, options))
    report.reason = " ".join(reasons) or "One arm has nothing to be compared with."
    return report


def _reason(report: Replay, arm: str, evidence: Evidence, options: ReplayOptions) -> str:
    pairs = f"n = {evidence.points[0].pairs}"
    if evidence.verdict == "fail":
        return f"{arm} decides differently from {report.baseline} ({pairs})."
    if evidence.verdict == "pass":
        return f"{arm} keeps over {1 - options.margin:.0%} of the decisions of {report.baseline} ({pairs})."
    if report.out_of_budget:
        advice = report.out_of_budget
    elif report.arms[arm].undecided * 2 > report.arms[arm].samples:
        advice = UNDECIDED
    elif evidence.references_are_rare:
        advice = RARE_REFERENCE
    elif options.samples:
        advice = "raise --samples; a fail takes at least 5 pairs and a pass 31"
    else:
        advice = "raise --budget to go on"
    return f"The samples settle nothing about {arm} ({pairs}): {advice}."


REPLAY = Analysis(
    name="replay",
    title="Replay",
    summary="Run a branch point again with each history, and say whether the decision changed. No tool runs.",
    route="/replays",
    options=ReplayOptions,
    result=Replay,
    run=replay,
    estimate=estimate_replay,
    section="Replays",
)
