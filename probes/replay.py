"""Replay one branch point in several arms, and say whether the decision changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from probes.asking import Inquiry
from probes.comparison import results
from probes.comparison.bench import Bench, PairSource, draw
from probes.comparison.judge import Judge
from probes.comparison.notes import (
    FULL_TOO_LONG,
    RARE_REFERENCE,
    UNDECIDED,
    notes_before_sampling,
    notes_on,
    why_skipped,
)
from probes.comparison.results import ArmChange, ArmResult, Decided
from probes.verdict import (
    ALPHA,
    MARGIN,
    Evidence,
    Verdict,
    default_budget,
    overall,
    sample_exactly,
    sample_until_verdict,
)
from replayer.arms import ArmName, named_arm
from replayer.estimate import Estimate, estimate
from replayer.point import Arm, BranchPoint
from replayer.request import OutOfBudget, TooLong
from replayer.rollouts import baseline_arm, find_baseline
from replayer.sampler import Sampler
from replayer.usage import Usage

SAMPLES_TO_SHOW = 5
"""For each arm, where there is nothing to compare."""


class Replay(Usage):
    session: str
    at: int
    ask: str | None
    verdict: Verdict = "inconclusive"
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


@dataclass(frozen=True)
class Plan:
    arms: Sequence[ArmName] | None = None
    """The first is the baseline. By default `full` (or `before` where that doesn't fit) and `compacted`."""
    samples: int | None = None
    """For each arm. Without it, sampling goes on until there is a verdict."""
    budget: int | None = None
    """In samples, for each arm that is compared together with the baseline."""
    judge: bool = False
    schemas: int = 20
    alpha: float = ALPHA
    margin: float = MARGIN

    @property
    def pairs(self) -> int:
        return self.samples or ((self.budget or default_budget(1)) - 1) // 2


def replay(sampler: Sampler, point: BranchPoint, plan: Plan) -> Replay:
    baseline, *others = arms = _arms(sampler, point, plan)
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
    if why := _why_skipped(point, arms, plan):
        return report.model_copy(update={"skipped": why, "reason": f"Skipped: {why}."})
    sampler.expected = 1 + len(arms) * plan.pairs
    try:
        found = find_baseline(sampler, point, baseline if plan.arms else None)
        bench = Bench(point, found, Judge(Inquiry(sampler), point, plan.judge))
    except OutOfBudget as error:
        return report.model_copy(update={**dict(sampler.usage()), "reason": f"No samples: {error}."})
    except TooLong as error:
        hint = "; try --arms before,compacted" if plan.arms and baseline.name == "full" else ""
        raise TooLong(f"{error}{hint}") from None
    outcomes = {arm.name: _compare(sampler, bench, arm, plan, len(others)) for arm in others}
    if not others:
        _draw_to_show(sampler, bench, [bench.baseline], plan)
    for arm in others or [bench.baseline]:
        if failure := bench.failure(arm):
            raise type(failure)(f"the {arm.name} arm could not be compared: {failure}")
    return _completed(report, bench, others, outcomes, plan)


def estimate_replay(sampler: Sampler, point: BranchPoint, plan: Plan) -> Estimate:
    arms = _arms(sampler, point, plan)
    if why := _why_skipped(point, arms, plan):
        return estimate(sampler, [], [f"Skipped: {why}."])
    requests = {arm.request().digest: arm.request() for arm in arms}
    draws = plan.pairs if len(requests) > 1 else plan.samples or SAMPLES_TO_SHOW
    planned = [(request, draws) for request in requests.values()]
    if not point.recorded_reference(sampler.model.name):
        planned.append((arms[0].request(), 1))
    notes = [*notes_before_sampling(point), "Look-ups that are fed back, and a judge, add calls."]
    if not plan.arms and arms[0].name == "before":
        notes.append(FULL_TOO_LONG)
    notes += [
        f"The {arm.name} arm is too long for the model."
        for arm in arms
        if not sampler.model.fits(arm.request())
    ]
    return estimate(sampler, planned, notes)


def _arms(sampler: Sampler, point: BranchPoint, plan: Plan) -> list[Arm]:
    if plan.arms:
        return [named_arm(point, name, plan.schemas) for name in plan.arms]
    return [baseline_arm(sampler, point), point.history("compacted")]


def _why_skipped(point: BranchPoint, arms: list[Arm], plan: Plan) -> str | None:
    return why_skipped(*arms) if plan.arms else why_skipped(point.history("full"), point.history("compacted"))


def _compare(sampler: Sampler, bench: Bench, arm: Arm, plan: Plan, rivals: int) -> Evidence | None:
    """None where the arm is the baseline's own request, so that there is nothing to test."""
    if arm.same_as(bench.baseline):
        _draw_to_show(sampler, bench, [bench.baseline, arm], plan)
        return None
    evidence = Evidence([bench.reference.decision], plan.alpha / rivals, plan.margin)
    sample = sample_exactly if plan.samples else sample_until_verdict
    sample(evidence, PairSource(sampler, [(bench, arm)]), plan.pairs)
    return evidence


def _draw_to_show(sampler: Sampler, bench: Bench, arms: list[Arm], plan: Plan) -> None:
    numbers = range(1, (plan.samples or SAMPLES_TO_SHOW) + 1)
    draw(sampler, [(bench, arm, number) for number in numbers for arm in arms])


def _completed(
    report: Replay,
    bench: Bench,
    others: list[Arm],
    outcomes: dict[str, Evidence | None],
    plan: Plan,
) -> Replay:
    report = report.model_copy(update=dict(bench.judge.inquiry.usage()))
    report.baseline = bench.baseline.name
    report.recorded = results.decided(bench.recorded, bench.point.rules) if bench.recorded else None
    report.reference = results.decided(bench.reference, bench.point.rules)
    report.reference_from = "recorded" if bench.reference_recorded else "sample"
    report.arms = {arm.name: results.arm_result(bench, arm) for arm in (bench.baseline, *others)}
    report.notes = notes_on(bench)
    if not plan.arms and report.baseline == "before":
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
            report.changes += results.arm_changes(bench, arm, confirmed=result.verdict == "fail")
        reasons.append(_reason(report, arm.name, evidence, plan))
    report.verdict = overall(report.arms[arm.name].verdict or "inconclusive" for arm in others)
    report.reason = " ".join(reasons) or "One arm has nothing to be compared with."
    return report


def _reason(report: Replay, arm: str, evidence: Evidence, plan: Plan) -> str:
    pairs = f"n = {evidence.points[0].pairs}"
    if evidence.verdict == "fail":
        return f"{arm} decides differently from {report.baseline} ({pairs})."
    if evidence.verdict == "pass":
        return f"{arm} keeps over {1 - plan.margin:.0%} of the decisions of {report.baseline} ({pairs})."
    if report.out_of_budget:
        advice = report.out_of_budget
    elif report.arms[arm].undecided * 2 > report.arms[arm].samples:
        advice = UNDECIDED
    elif evidence.references_are_rare:
        advice = RARE_REFERENCE
    elif plan.samples:
        advice = "raise --samples; a fail takes at least 5 pairs and a pass 31"
    else:
        advice = "raise --budget to go on"
    return f"The samples settle nothing about {arm} ({pairs}): {advice}."
