"""Explain the decision at one branch point."""

import math
from contextlib import suppress

from ledger.context import History
from ledger.events import Event
from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.comparison import results
from probes.comparison.judge import Judge
from probes.comparison.notes import FULL_TOO_LONG, notes_before_sampling, notes_on, why_skipped
from probes.comparison.obstacles import limits_at, obstacles_at
from probes.comparison.points import chosen_point
from probes.comparison.record import idle_rules, no_baseline
from probes.comparison.samples import Comparison
from probes.explain.blame import USUAL_PAIRS, Blame
from probes.explain.finding import finding_of
from probes.explain.lost import Loss, losses
from probes.explain.options import ExplainOptions
from probes.explain.repair import Repair
from probes.explain.result import Explanation
from probes.explain.symptom import Symptom, find_call
from probes.explain.trials import Trials
from probes.work import Work
from replayer.estimate import Estimate, estimate
from replayer.point import Arm, BranchPoint
from replayer.request import OutOfBudget, TooLong
from replayer.rollouts import baseline_arm, find_baseline
from replayer.sampler import Sampler

NOTHING_LOST = "Nothing was dropped before this point, so both arms are the same request."


def explain(
    sampler: Sampler,
    point: BranchPoint,
    call: Event | None = None,
    judge: bool = False,
    history: History | None = None,
) -> Explanation:
    """With `call`, explain why that call of the recorded response was made. `history` is the baseline."""
    chosen = point.history(history) if history else None
    baseline, compacted = chosen or baseline_arm(sampler, point), point.history("compacted")
    report = Explanation(
        session=point.session,
        at=point.at,
        call=call.as_call["call_id"] if call else None,
        baseline=baseline.name,
        recorded=results.decided(point.recorded, point.rules) if point.recorded else None,
        arms={arm.name: results.unsampled(arm) for arm in (baseline, compacted)},
        fidelity=point.context.fidelity,
        missing=point.context.missing,
        notes=notes_before_sampling(point),
    )
    inquiry = Inquiry(sampler)
    if why := why_skipped(point.history("full"), compacted) or no_baseline(point, history or "full"):
        report.skipped, report.reason = why, f"Skipped: {why}."
    else:
        try:
            comparison = Comparison(
                point, find_baseline(sampler, point, chosen), Judge(inquiry, point, judge)
            )
        except OutOfBudget as error:
            report.reason = f"No samples: {error}."
        else:
            _investigate(Trials(sampler, comparison, compacted, Symptom(comparison, call)), report)
    if report.baseline == "before" and not (history or report.skipped):
        report.notes.append(FULL_TOO_LONG)
    return report.model_copy(update=dict(inquiry.usage()))


def run(options: ExplainOptions, work: Work) -> Explanation:
    point, call = _subject(options, work)
    report = explain(work.sampler, point, call, options.judge, options.baseline)
    report.obstacles += idle_rules(work.store, point)
    return report


def estimate_explanation(options: ExplainOptions, work: Work) -> Estimate:
    (point, _), sampler = _subject(options, work), work.sampler
    baseline = point.history(options.baseline) if options.baseline else baseline_arm(sampler, point)
    compacted = point.history("compacted")
    if why := why_skipped(point.history("full"), compacted) or no_baseline(point, options.baseline or "full"):
        return estimate(sampler, [], [f"Skipped: {why}."])
    searching = 10 * math.ceil(math.log2(len(_lost(point, baseline)) + 1))
    # A context with events restored is at most about as long as the baseline.
    planned = [(baseline.request(), 1 + USUAL_PAIRS + searching), (compacted.request(), 2 * USUAL_PAIRS)]
    note = (
        "This allows for a noisy model; a clear cause takes about 50 calls. Several causes, "
        "look-ups that are fed back and a judge can take more. --max-calls is a firm cap."
    )
    return estimate(sampler, planned, [*notes_before_sampling(point), note])


def _subject(options: ExplainOptions, work: Work) -> tuple[BranchPoint, Event | None]:
    log = work.store.load(options.session)
    at, call = find_call(log, options.call, options.at) if options.call else (options.at, None)
    return chosen_point(log, at, options.setup(work.sampler.model)), call


def _investigate(trials: Trials, report: Explanation) -> None:
    comparison, compacted, blame = trials.comparison, trials.compacted, Blame()
    with suppress(OutOfBudget):  # The report's usage says so.
        blame.gather(trials.pair)
    lost = _lost(comparison.point, comparison.baseline)
    report.obstacles = obstacles_at(comparison, compacted, blame.evidence)
    report.limits = [*limits_at(comparison, compacted)]
    report.finding, report.reason = finding_of(blame, trials, report.obstacles)
    report.baseline, report.evidence = comparison.baseline.name, blame.evidence.e
    report.recorded = (
        results.decided(comparison.recorded, comparison.point.rules) if comparison.recorded else None
    )
    report.arms = {arm.name: results.arm_result(comparison, arm) for arm in (comparison.baseline, compacted)}
    report.dropped = sum(len(loss.seqs) for loss in lost)
    report.notes = notes_on(comparison, compacted)
    if compacted.same_as(comparison.baseline):
        report.notes.append(NOTHING_LOST)
    if report.finding == "compaction":
        report.changes = results.arm_changes(comparison, compacted, confirmed=True)
        try:
            Repair(trials, blame, report).run(lost)
        except (OutOfBudget, TooLong) as error:
            report.notes.append(f"The search stopped early: {error}.")


def _lost(point: BranchPoint, baseline: Arm) -> list[Loss]:
    return losses(point.view("full" if baseline.name == "full" else "before"), point.view())


EXPLAIN = Analysis(
    name="explanation",
    title="Explanation",
    summary="Find which lost events changed a decision, and a short pin that restores it.",
    route="/explanations",
    options=ExplainOptions,
    result=Explanation,
    run=run,
    estimate=estimate_explanation,
    section="Replays",
    panel="Repair",
)
