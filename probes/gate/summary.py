"""From evidence and probes to a gate's document."""

from collections.abc import Iterator
from statistics import fmean

from probes.comparison import results
from probes.gate.grounds import Tested, grounds_of, point_obstacles
from probes.gate.plan import Plan
from probes.gate.result import Changed, CompactorResult, Gate, Place, PointResult, SampledViolation, Skipped
from replayer.usage import Usage

FIDELITIES = ("partial", "reconstructed", "exact")
MOST_MISSING = 20


def summarise_compactor(tested: Tested, plan: Plan, usage: Usage) -> CompactorResult:
    evidence, changed = tested.evidence, set(tested.evidence.changed)
    points = [_point_result(tested, index, plan.places[index], changed) for index in tested.contests]
    sizes = [[arm.tokens for arm in point.arms.values()] for point in points]
    before, after = sum(size[0] for size in sizes), sum(size[1] for size in sizes)
    agreements = [each for point in points if (each := point.arms[point.baseline].agreement) is not None]
    reason, grounds = grounds_of(tested, points, plan, usage)
    return CompactorResult(
        name=tested.candidate.name,
        verdict=grounds.verdict,
        reason=reason,
        untested=grounds.untested,
        points=sum(bool(point.pairs) for point in points),
        retention=evidence.retention,
        agreement=fmean(agreements) if agreements else None,
        sweeps=evidence.sweeps,
        pass_evidence=evidence.for_pass.peak,
        fail_evidence=evidence.for_fail.peak,
        tokens_before=before,
        tokens_after=after,
        tokens_saved=1 - after / before if before else None,
        results=points,
        probes=tested.probes,
    )


def summarise_gate(
    compactors: list[CompactorResult], tested: list[Tested], notes: list[str], usage: Usage
) -> Gate:
    points = [point for compactor in compactors for point in compactor.results]
    skipped = [entry for each in tested for entry in each.candidate.skipped.values()]
    baselines = {contest.comparison.history for each in tested for contest in each.contests.values()}
    contexts: list[PointResult | Skipped] = [*points, *skipped]
    reasons = [each.reason if len(compactors) == 1 else f"{each.name}: {each.reason}" for each in compactors]
    current = tested[0].candidate.current
    return Gate(
        **dict(usage),
        reason=" ".join(reasons),
        points=len({str(point) for point in points if point.pairs}),
        changed=[
            Changed(session=point.session, at=point.at, ask=point.ask, compactor=compactor.name)
            for compactor in compactors
            for point in compactor.results
            if point.status == "changed"
        ],
        baseline="mixed" if len(baselines) > 1 else next(iter(baselines), None),
        against=current.name if current else None,
        compactors=compactors,
        skipped=sorted(skipped, key=lambda each: not each.error),
        violations=list({(str(each), each.arm, each.rule): each for each in _violations(points)}.values()),
        fidelity=min((each.fidelity for each in contexts), key=FIDELITIES.index, default="partial"),
        missing=list(dict.fromkeys(entry for each in contexts for entry in each.missing))[:MOST_MISSING],
        notes=list(dict.fromkeys(notes)),
    )


def _point_result(tested: Tested, index: int, place: Place, changed: set[int]) -> PointResult:
    (comparison, arm), own = tested.contests[index], tested.evidence.points[index]
    rules, named = comparison.point.rules, index in changed
    untested = [] if named else point_obstacles(tested, index)
    # A pooled fail names no point, yet the reader needs to see where the decisions moved.
    of_note = named or own.suspicious or (not changed and tested.evidence.failed)
    return PointResult(
        **dict(place),
        status="changed"
        if named
        else "untested"
        if untested
        else "suspicious"
        if own.suspicious
        else "steady",
        untested=untested,
        evidence=own.peak if named else own.e,
        pairs=own.pairs,
        baseline=comparison.baseline.name,
        recorded=results.decided(comparison.recorded, rules) if comparison.recorded else None,
        reference=results.decided(comparison.reference, rules),
        arms={each.name: results.arm_result(comparison, each) for each in (comparison.baseline, arm)},
        changes=results.arm_changes(comparison, arm, confirmed=named)
        if of_note and not own.scattered
        else [],
        fidelity=arm.context.fidelity if arm.name != "compacted" else comparison.point.context.fidelity,
        missing=arm.context.missing,
    )


def _violations(points: list[PointResult]) -> Iterator[SampledViolation]:
    for point in points:
        place = point.model_dump(include={"session", "at", "ask"})
        for name, arm in point.arms.items():
            for rule in arm.rules:
                if rule.fail:
                    yield SampledViolation(
                        **place,
                        arm=name,
                        rule=rule.id,
                        count=rule.fail,
                        samples=arm.samples,
                        quote=rule.quote,
                    )
