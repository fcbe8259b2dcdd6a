"""One compactor's verdict: what failed, and what was not tested."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from probes.comparison.notes import RARE_REFERENCE
from probes.comparison.obstacles import WORDS_DIFFER, dropped_pairs, limits_at, obstacles_at, untouched_rules
from probes.comparison.pairs import Contest
from probes.gate.against import incomparable
from probes.gate.candidate import UNCHANGED, CandidateCompactor
from probes.gate.plan import Plan
from probes.gate.result import Place, PointResult, compared_at
from probes.reconstruction import ProbeResult
from probes.result import Grounds, counted, named
from probes.verdict import Evidence
from replayer.usage import Usage

NO_PAIR = "No pair of samples was drawn."


class Tested(NamedTuple):
    candidate: CandidateCompactor
    evidence: Evidence
    contests: dict[int, Contest]
    """The points that were sampled, by their index in the plan."""
    probes: list[ProbeResult]


def point_obstacles(tested: Tested, index: int) -> list[str]:
    contest, evidence = tested.contests[index], tested.evidence.points[index]
    if not evidence.pairs:
        return [NO_PAIR]
    return [*obstacles_at(*contest, evidence), *(incomparable(contest) if tested.candidate.current else ())]


def grounds_of(tested: Tested, points: list[PointResult], plan: Plan, usage: Usage) -> tuple[str, Grounds]:
    """The headline, and the grounds for the verdict."""
    failures = list(_failures(tested, points))
    at_points = _by_sentence((point, each) for point in points for each in point.untested)
    obstacles = sorted(at_points, key=lambda sentence: WORDS_DIFFER not in sentence)
    if usage.out_of_budget and (failures or not tested.evidence.holds):
        words = sum(WORDS_DIFFER in sentence for sentence in obstacles)
        obstacles.insert(words, f"Stopped early: {usage.out_of_budget}.")
    obstacles += [*_left_out(tested, points, plan), *plan.obstacles]
    if not (failures or obstacles or tested.evidence.verdict == "pass"):
        obstacles.append(_unsettled(tested))
    grounds = Grounds(
        bool(failures),
        compared_at(points, tested.probes),
        obstacles,
        [*_limits(tested, plan), *plan.limits(), *dropped_pairs(usage)],
    )
    return " ".join(failures) or next(iter(obstacles), _held(tested)), grounds


def _failures(tested: Tested, points: list[PointResult]) -> Iterator[str]:
    current = tested.candidate.current
    if changed := [point for point in points if point.status == "changed"]:
        what = f"is worse than with {current.name}" if current else "changed"
        yield f"The decision {what} at {len(changed)} of {len(points)} points: {named(changed)}."
    elif tested.evidence.failed:
        baseline = current.name if current else "the baseline"
        yield f"Over all points, the compacted arm repeats the reference less often than {baseline}."
    if forgotten := sum(probe.failed for probe in tested.probes):
        yield f"{forgotten} of {len(tested.probes)} reviewed probes failed."


def _held(tested: Tested) -> str:
    margin, current = tested.evidence.margin, tested.candidate.current
    if current:
        return f"It is no worse than {current.name}, within {margin:.0%}, and no point is suspicious."
    return f"Retention is above {1 - margin:.0%}, and no point is suspicious."


def _unsettled(tested: Tested) -> str:
    if not tested.contests:
        return "There is no usable point: " + (
            "each was skipped."
            if tested.candidate.skipped
            else "no response follows a compaction; try --ask or --compactor."
        )
    advice = RARE_REFERENCE if tested.evidence.references_are_rare else "raise --budget or --samples"
    return f"The samples gave no verdict: {advice}."


def _left_out(tested: Tested, points: list[PointResult], plan: Plan) -> Iterator[str]:
    skipped = tested.candidate.skipped
    yield from _by_sentence((each, f"{each.reason}.") for each in skipped.values() if each.error)
    sampled = {plan.places[index] for index in tested.contests if tested.evidence.points[index].pairs}
    unchanged = {place for place, each in skipped.items() if each.reason == UNCHANGED}
    owed = plan.violations - sampled - unchanged
    missed = [place for place in plan.places if place in owed]
    if count := len(missed) + plan.violations_left_out:
        where = named(missed) if missed else "raise --max-points, or choose fewer sessions"
        yield f"A rule was broken after a compaction at {counted(count, 'point')} left untested: {where}."
    started = {plan.places[index] for index in tested.contests}
    if waiting := [place for place in plan.places if place not in started and place not in skipped]:
        yield f"Sampling ended before {counted(len(waiting), 'point')} had a turn: {named(waiting)}."
    if points and (unread := len(skipped) - len(unchanged)) > len(points):
        yield f"More points were skipped ({unread:,}) than tested."
    if unanswered := sum(probe.error is not None for probe in tested.probes):
        yield f"Errors left {counted(unanswered, 'probe')} unanswered. Run it again to resume."


def _limits(tested: Tested, plan: Plan) -> Iterator[str]:
    skipped = tested.candidate.skipped.values()
    yield from _by_sentence((each, f"{each.reason}.") for each in skipped if not each.error)
    contests = tested.contests.items()
    yield from _by_sentence((plan.places[i], each) for i, contest in contests for each in limits_at(*contest))
    yield from untouched_rules(contest.comparison for _, contest in contests)
    given, asked = tested.candidate.bench.options.probes, {probe.id for probe in tested.probes}
    if unasked := [probe.id for probe in given if probe.id not in asked and probe.review != "rejected"]:
        yield f"Probes that are not accepted, or hold at no compaction, were not asked: {named(unasked)}."
    if skipped_probes := [probe for probe in tested.probes if probe.skipped]:
        reasons = named(probe.skipped for probe in skipped_probes)
        yield f"{counted(len(skipped_probes), 'probe')} did not count: {reasons}."
    if invalid := sum(probe.outcome == "invalid" for probe in tested.probes):
        yield f"The model fails {counted(invalid, 'probe')} without the compaction too."


def _by_sentence(found: Iterable[tuple[Place, str]]) -> list[str]:
    places = defaultdict(list)
    for place, sentence in found:
        places[sentence].append(place)
    return [f"{sentence[:1].upper()}{sentence[1:]} ({named(own)})" for sentence, own in places.items()]
