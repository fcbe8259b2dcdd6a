"""From evidence and probes to a gate's verdict and its document."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from probes.comparison import results
from probes.comparison.notes import RARE_REFERENCE, UNDECIDED
from probes.comparison.samples import Comparison
from probes.gate.candidate import CandidateCompactor
from probes.gate.plan import place_of
from probes.gate.result import Changed, CompactorResult, Gate, PointResult, SampledViolation, Skipped
from probes.reconstruction import ProbeResult
from probes.result import Verdict
from probes.verdict import Evidence
from replayer.point import Arm
from replayer.usage import Usage

FIDELITIES = ("partial", "reconstructed", "exact")
MOST_MISSING = 20


def summarise_compactor(
    candidate: CandidateCompactor,
    contests: Sequence[tuple[Comparison, Arm]],
    evidence: Evidence,
    probes: list[ProbeResult],
    out_of_budget: str | None,
) -> CompactorResult:
    points = [
        _point_result(comparison, arm, evidence, index)
        for index, (comparison, arm) in enumerate(contests)
        if comparison.point in candidate.arms
    ]
    sizes = [[arm.tokens for arm in point.arms.values()] for point in points]
    before, after = sum(size[0] for size in sizes), sum(size[1] for size in sizes)
    agreements = [each for point in points if (each := point.arms[point.baseline].agreement) is not None]
    verdict, reason = _verdict(candidate, points, evidence, probes, out_of_budget)
    return CompactorResult(
        name=candidate.name,
        verdict=verdict,
        reason=reason,
        points=len(points),
        retention=evidence.retention,
        agreement=fmean(agreements) if agreements else None,
        sweeps=evidence.sweeps,
        pass_evidence=evidence.for_pass.peak,
        fail_evidence=evidence.for_fail.peak,
        tokens_before=before,
        tokens_after=after,
        tokens_saved=1 - after / before if before else None,
        results=points,
        probes=probes,
    )


def summarise_gate(
    compactors: list[CompactorResult], skipped: list[Skipped], notes: list[str], usage: Usage
) -> Gate:
    points = [point for compactor in compactors for point in compactor.results]
    baselines = {point.baseline for point in points}
    if fallen_back := {str(point) for point in points if point.baseline == "before"}:
        notes = [
            *notes,
            f"At {len(fallen_back)} of the points `full` does not fit, so the baseline is `before`.",
        ]
    contexts: list[PointResult | Skipped] = [*points, *skipped]
    reasons = [each.reason if len(compactors) == 1 else f"{each.name}: {each.reason}" for each in compactors]
    return Gate(
        **dict(usage),
        reason=" ".join(reasons),
        points=len({str(point) for point in points}),
        changed=[
            Changed(session=point.session, at=point.at, ask=point.ask, compactor=compactor.name)
            for compactor in compactors
            for point in compactor.results
            if point.status == "changed"
        ],
        baseline="mixed" if len(baselines) > 1 else next(iter(baselines), None),
        compactors=compactors,
        skipped=skipped,
        violations=list({(str(each), each.arm, each.rule): each for each in _violations(points)}.values()),
        fidelity=min((each.fidelity for each in contexts), key=FIDELITIES.index, default="partial"),
        missing=list(dict.fromkeys(entry for each in contexts for entry in each.missing))[:MOST_MISSING],
        notes=list(dict.fromkeys(notes)),
    )


def _point_result(comparison: Comparison, arm: Arm, evidence: Evidence, index: int) -> PointResult:
    own, rules = evidence.points[index], comparison.point.rules
    changed = index in evidence.changed
    # A pooled fail names no point, yet the reader needs to see where the decisions moved.
    of_note = changed or own.suspicious or (evidence.verdict == "fail" and not evidence.changed)
    return PointResult(
        **dict(place_of(comparison.point)),
        status="changed" if changed else "suspicious" if own.suspicious else "steady",
        evidence=own.peak if changed else own.e,
        pairs=own.pairs,
        baseline=comparison.baseline.name,
        recorded=results.decided(comparison.recorded, rules) if comparison.recorded else None,
        reference=results.decided(comparison.reference, rules),
        arms={each.name: results.arm_result(comparison, each) for each in (comparison.baseline, arm)},
        changes=results.arm_changes(comparison, arm, confirmed=changed) if of_note else [],
        fidelity=arm.context.fidelity if arm.name != "compacted" else comparison.point.context.fidelity,
        missing=arm.context.missing,
    )


def _verdict(
    candidate: CandidateCompactor,
    points: list[PointResult],
    evidence: Evidence,
    probes: list[ProbeResult],
    out_of_budget: str | None,
) -> tuple[Verdict, str]:
    failures = []
    if evidence.changed:
        failures.append(f"The decision changed at {len(evidence.changed)} of {len(points)} points.")
    elif evidence.verdict == "fail":
        failures.append(
            "Over all points, the compacted arm repeats the reference less often than the baseline."
        )
    if forgotten := sum(probe.failed for probe in probes):
        failures.append(f"{forgotten} of {len(probes)} reviewed probes failed.")
    if failures:
        return "fail", " ".join(failures)
    unanswered = sum(probe.error is not None for probe in probes)
    if evidence.verdict == "pass" and not (unanswered or candidate.failures):
        return "pass", f"Retention is above {1 - evidence.margin:.0%}, and no point is suspicious."
    if out_of_budget:
        return "inconclusive", f"Stopped before a verdict: {out_of_budget}."
    if unanswered or candidate.failures:
        untested = f"{len(candidate.failures)} of the points and {unanswered} of the probes"
        return "inconclusive", f"Errors left {untested} untested. Run it again to resume."
    if not points:
        advice = (
            "each was skipped"
            if candidate.skipped
            else "no response follows a compaction; try --ask or --compactor"
        )
        return "inconclusive", f"There is no usable point: {advice}."
    compacted = [arm for point in points for name, arm in point.arms.items() if name != point.baseline]
    if 2 * sum(arm.undecided for arm in compacted) > sum(arm.samples for arm in compacted):
        advice = UNDECIDED
    elif evidence.references_are_rare:
        advice = RARE_REFERENCE
    else:
        advice = "raise --budget or --samples, or add points"
    return "inconclusive", f"The samples gave no verdict: {advice}."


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
