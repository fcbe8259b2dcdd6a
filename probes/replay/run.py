"""Sample each arm, and compare it with the baseline."""

from dataclasses import replace

from ledger.errors import BadInput
from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.comparison import results
from probes.comparison.judge import Judge
from probes.comparison.notes import (
    FULL_TOO_LONG,
    RARE_REFERENCE,
    notes_before_sampling,
    notes_on,
    why_skipped,
)
from probes.comparison.obstacles import dropped_pairs, limits_at, obstacles_at, untouched_rules
from probes.comparison.pairs import REFERENCE, Contest, PairSource
from probes.comparison.points import chosen_point
from probes.comparison.record import idle_rules, no_baseline
from probes.comparison.samples import Comparison, draw
from probes.replay.options import ReplayOptions
from probes.replay.result import Replay
from probes.result import Grounds
from probes.verdict import Evidence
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
    sampler.expected = 1 + len(arms) * options.pairs()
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
    return _completed(report, comparison, others, outcomes, options, idle_rules(work.store, point))


def estimate_replay(options: ReplayOptions, work: Work) -> Estimate:
    point, sampler = _point(options, work), work.sampler
    arms = _arms(sampler, point, options)
    if why := _why_skipped(point, arms, options):
        return estimate(sampler, [], [f"Skipped: {why}."])
    requests = {arm.request().digest: arm.request() for arm in arms}
    draws = options.pairs() if len(requests) > 1 else options.samples or SAMPLES_TO_SHOW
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
    arms = arms if options.arms else [point.history("full"), point.history("compacted")]
    return why_skipped(*arms) or (no_baseline(point, arms[0].name) if arms[1:] else None)


def _compare(
    sampler: Sampler, comparison: Comparison, arm: Arm, options: ReplayOptions, rivals: int
) -> Evidence | None:
    """None where the arm is the baseline's own request, so that there is nothing to test."""
    if arm.same_as(comparison.baseline):
        _draw_to_show(sampler, comparison, [comparison.baseline, arm], options)
        return None
    evidence = Evidence([REFERENCE], options.alpha / rivals, options.margin)
    PairSource(sampler, evidence, lambda _: [Contest(comparison, arm)], options).sample()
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
    idle: list[str],
) -> Replay:
    report = report.model_copy(update=dict(comparison.judge.inquiry.usage()))
    report.baseline = comparison.baseline.name
    report.recorded = (
        results.decided(comparison.recorded, comparison.point.rules) if comparison.recorded else None
    )
    report.reference = results.decided(comparison.reference, comparison.point.rules)
    report.reference_from = "recorded" if comparison.reference_recorded else "sample"
    report.arms = {arm.name: results.arm_result(comparison, arm) for arm in (comparison.baseline, *others)}
    report.notes = notes_on(comparison, *others)
    if not options.arms and report.baseline == "before":
        report.notes.append(FULL_TOO_LONG)
    reasons = []
    for arm in others:
        result, evidence = report.arms[arm.name], outcomes[arm.name]
        obstacles = [*obstacles_at(comparison, arm, evidence.points[0] if evidence else None), *idle]
        reason, grounds = _weighed(report, arm.name, evidence, obstacles, options)
        grounds = replace(
            grounds,
            limits=[*limits_at(comparison, arm), *untouched_rules([comparison]), *dropped_pairs(report)],
        )
        result.verdict, result.untested = grounds.verdict, grounds.untested
        if evidence:
            result.retention, result.evidence = evidence.retention, evidence.points[0].e
        if evidence and evidence.verdict != "pass":
            report.changes += results.arm_changes(comparison, arm, confirmed=evidence.failed)
        reasons.append(reason)
    report.reason = " ".join(dict.fromkeys(reasons)) or "One arm has nothing to be compared with."
    return report


def _weighed(
    report: Replay, arm: str, evidence: Evidence | None, obstacles: list[str], options: ReplayOptions
) -> tuple[str, Grounds]:
    """One arm's grounds, and the sentence that leads them."""
    if evidence is None:
        held = f"{arm} and {report.baseline} are the same request, so nothing can differ."
    else:
        pairs = f"n = {evidence.points[0].pairs}"
        if evidence.failed:
            return f"{arm} decides differently from {report.baseline} ({pairs}).", Grounds(
                True, (), obstacles
            )
        held = f"{arm} keeps over {1 - options.margin:.0%} of the decisions of {report.baseline} ({pairs})."
        if evidence.verdict != "pass" and (report.out_of_budget or not obstacles):
            advice = report.out_of_budget or _advice(evidence, options)
            obstacles = [*obstacles, f"The samples settle nothing about {arm} ({pairs}): {advice}."]
    return obstacles[0] if obstacles else held, Grounds(False, [held], obstacles)


def _advice(evidence: Evidence, options: ReplayOptions) -> str:
    if evidence.references_are_rare:
        return RARE_REFERENCE
    return (
        "raise --samples; a fail takes at least 5 pairs and a pass 31"
        if options.samples
        else "raise --budget to go on"
    )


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
