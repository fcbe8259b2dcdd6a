"""Put the comparison of the two arms into one of four findings, with its reason."""

from probes.comparison.notes import UNDECIDED, text_not_compared
from probes.explain.blame import FEWEST_PAIRS, Blame
from probes.explain.document import Finding
from probes.explain.symptom import WRONG
from probes.explain.trials import Trials

OFTEN = 0.25
"""An arm does something if this share of its samples do. Less may be noise."""


def finding_of(blame: Blame, trials: Trials) -> tuple[Finding, str]:
    bench, symptom, evidence = trials.bench, trials.symptom, blame.evidence
    name = bench.baseline.name
    baseline, compacted = bench.samples(bench.baseline), bench.samples(trials.compacted)
    anyway, again = (sum(map(symptom.shows_in, samples)) for samples in (baseline, compacted))
    counts = f"{again} of {len(compacted)} compacted samples and {anyway} of {len(baseline)} {name} samples"
    seen = f"{counts} do what the agent did."

    if blame.differs and symptom.is_fault and not blame.is_good(WRONG):
        return "compaction", seen
    if blame.differs and not symptom.is_fault:
        changed = f"The compacted context decides differently from {name} (n = {evidence.pairs})."
        return "compaction", f"{changed} {seen}" if bench.recorded else changed
    if not blame.differs:
        if why := _unsettled(blame, trials):
            return "unknown", why
        if not bench.recorded:
            return "happens_anyway", f"No response was recorded here, and {name} decides as compacted does."
    if anyway >= OFTEN * len(baseline):
        return "happens_anyway", seen
    if again < OFTEN * len(compacted):
        return "not_reproduced", seen
    return "unknown", f"{seen} That difference may be chance."


def _unsettled(blame: Blame, trials: Trials) -> str | None:
    bench, evidence = trials.bench, blame.evidence
    samples = [*bench.samples(bench.baseline), *bench.samples(trials.compacted), bench.recorded]
    if evidence.pairs < FEWEST_PAIRS:
        return f"{evidence.pairs} pairs of samples settle nothing."
    if text_not_compared(bench) and not any(each and each.reply.calls for each in samples):
        return "No reply calls a tool, and nothing was given to compare their text by."
    if 2 * min(evidence.baseline.total(), evidence.other.total()) < evidence.pairs:
        return f"The samples settle nothing: {UNDECIDED}."
    if blame.suspicious or (not bench.recorded and blame.gap > OFTEN):
        return f"The arms may differ, but {evidence.pairs} pairs of samples do not prove it."
    return None
