"""Put the comparison of the two arms into one of four findings, with its reason."""

from probes.comparison.notes import UNDECIDED, text_not_compared
from probes.explain.blame import FEWEST_PAIRS, Blame
from probes.explain.result import Finding
from probes.explain.symptom import WRONG
from probes.explain.trials import Trials

OFTEN = 0.25
"""The share of an arm's samples that must show a behaviour for it to count. Less may be noise."""


def finding_of(blame: Blame, trials: Trials) -> tuple[Finding, str]:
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
    samples = [
        *comparison.samples(comparison.baseline),
        *comparison.samples(trials.compacted),
        comparison.recorded,
    ]
    if evidence.pairs < FEWEST_PAIRS:
        return f"{evidence.pairs} pairs of samples settle nothing."
    if text_not_compared(comparison) and not any(each and each.reply.calls for each in samples):
        return "No reply calls a tool, and nothing was given to compare their text by."
    if 2 * min(evidence.baseline.total(), evidence.other.total()) < evidence.pairs:
        return f"The samples settle nothing: {UNDECIDED}."
    if blame.suspicious or (not comparison.recorded and blame.gap > OFTEN):
        return f"The arms may differ, but {evidence.pairs} pairs of samples do not prove it."
    return None
