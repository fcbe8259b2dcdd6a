"""Put the comparison of the two arms into one of four findings, with its reason."""

from probes.comparison.obstacles import UNDECIDED, is_read
from probes.explain.blame import FEWEST_PAIRS, Blame
from probes.explain.result import Finding
from probes.explain.symptom import WRONG
from probes.explain.trials import Trials

OFTEN = 0.25
"""The share of an arm's samples that must show a behaviour for it to count. Less may be noise."""


def finding_of(blame: Blame, trials: Trials, obstacles: list[str]) -> tuple[Finding, str]:
    comparison, symptom, evidence = trials.comparison, trials.symptom, blame.evidence
    name = comparison.baseline.name
    baseline, compacted = comparison.samples(comparison.baseline), comparison.samples(trials.compacted)
    anyway, again = (sum(map(symptom.shows_in, samples)) for samples in (baseline, compacted))
    counts = f"{again} of {len(compacted)} compacted samples and {anyway} of {len(baseline)} {name} samples"
    seen = f"{counts} do what the agent did."

    if blame.differs and symptom.is_fault and not blame.is_good(WRONG):
        return "compaction", seen
    if blame.differs and not symptom.is_fault:
        changed = f"The compacted context decides differently from {name} (n = {evidence.pairs})."
        return "compaction", f"{changed} {seen}" if comparison.recorded else changed
    if obstacles:
        return "unknown", obstacles[0]
    if not blame.differs:
        if why := _unsettled(blame, trials):
            return "unknown", why
        if not comparison.recorded:
            return "happens_anyway", f"No response was recorded here, and {name} decides as compacted does."
    if anyway >= OFTEN * len(baseline):
        return "happens_anyway", seen
    if again < OFTEN * len(compacted):
        return "not_reproduced", seen
    return "unknown", f"{seen} That difference may be chance."


def _unsettled(blame: Blame, trials: Trials) -> str | None:
    comparison, evidence = trials.comparison, blame.evidence
    if evidence.pairs < FEWEST_PAIRS:
        return f"{evidence.pairs} pairs of samples settle nothing."
    shown = comparison.recorded
    if shown and not (shown.reply.calls or comparison.judge.reads_wording or is_read(comparison, shown)):
        return "The agent answered in words, and nothing was given to compare them by. Give --judge."
    if 2 * min(evidence.baseline.total(), evidence.other.total()) < evidence.pairs:
        return UNDECIDED
    if blame.suspicious or (not comparison.recorded and blame.gap > OFTEN):
        return f"The arms may differ, but {evidence.pairs} pairs of samples do not prove it."
    return None
