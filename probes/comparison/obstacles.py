"""What stands between the samples at a point and a pass, and what a pass there would leave out."""

from collections.abc import Iterable, Iterator

from ledger.rules import Rule
from ledger.rules.findings import puts_to_test
from probes.comparison.flags import flag_differences
from probes.comparison.judge import LONGEST_WORDING
from probes.comparison.record import record_obstacles, unoffered
from probes.comparison.samples import Comparison
from probes.result import counted, named
from probes.verdict import SUSPICIOUS_NOVELTY, PointEvidence
from replayer.decisions import Key, is_lookup
from replayer.point import Arm, Sample, parsed_calls
from replayer.usage import Usage

WORDS_DIFFER = "The replies differ in words, and their text was not compared. Give --judge to compare it."
WORDS_BY_RULES = "Replies that differ in words were compared only by rules and rejected options; try --judge."
FREE_TEXT = "Free text in calls, such as a message's body, differs and was not compared; try --judge."
OTHER_ARGUMENTS = "Writes differ in what is not compared, such as a file's content; see --key-arguments."
CUT_OFF = "Some replies were cut off at the limit on output tokens; raise --max-tokens."
UNDECIDED = (
    "Most samples end in a look-up that the ledger cannot answer, or are cut off; "
    "try a later point, or raise --max-tokens."
)
SCATTERED = (
    "The baseline does not repeat itself, so sampling stopped early; "
    "name fewer --key-arguments, or lower --temperature."
)
WITHHELD = "The model refused or failed more often than on the baseline, which may hide a change."
ALL_REFUSED = "The model refused in every sample, where the recorded agent did not."
ONLY_A_LOOKUP = "The decision is only a look-up; what the agent does with its result was not tested."
EARLIER_COMPACTIONS = "The baseline is `before`, so only the latest compaction was tested."
BROKEN_BEFORE = "The baseline is `before` and breaks a rule too, which an earlier compaction may have lost."


def obstacles_at(comparison: Comparison, arm: Arm, evidence: PointEvidence | None = None) -> list[str]:
    """The first becomes the headline, so replies that differ and were not compared come first."""
    own, reference = comparison.samples(arm), comparison.reference
    undecided = max(
        (sum(each.against(reference) is None for each in side) / len(side))
        for side in (own, comparison.samples(comparison.baseline), [reference])
        if side
    )
    cut_off = sum(each.reply.truncated and not each.reply.calls for each in own)
    found = {
        WORDS_DIFFER: words_differ(comparison, arm),
        ALL_REFUSED: _all_refused(comparison, arm),
        UNDECIDED: undecided > 0.5,
        CUT_OFF: not reference.reply.calls and _often(cut_off, len(own)),
        SCATTERED: evidence and evidence.scattered and undecided <= 0.5,
        WITHHELD: _often(comparison.withheld(arm), len(own)),
        BROKEN_BEFORE: _skips_compactions(comparison) and reference.decision.broken,
    }
    return [
        *(sentence for sentence, applies in found.items() if applies),
        *record_obstacles(comparison.point),
        *unoffered(comparison.point),
        *unused_key_arguments(comparison),
        *(each.sentence for each in flag_differences(comparison, arm.name) if each.forces),
    ]


def limits_at(comparison: Comparison, arm: Arm) -> Iterator[str]:
    point, reference, pairs = comparison.point, comparison.reference, comparison.pairs(arm).values()
    if not comparison.judge.reads_wording:
        if not words_differ(comparison, arm) and any(
            _words(a) != _words(b) for a, b in _in_words(comparison, arm)
        ):
            yield WORDS_BY_RULES
        if any(a.decision == b.decision and _prose(a) != _prose(b) for a, b in pairs):
            yield FREE_TEXT
    elif any(
        len(each.reply.text) > LONGEST_WORDING for each in comparison.samples(arm) if not each.reply.calls
    ):
        yield f"The judge read only the first and last {LONGEST_WORDING // 2} characters of longer replies."
    if any(
        a.decision == b.decision and _prose(a) == _prose(b) and _writes(a) != _writes(b) for a, b in pairs
    ):
        yield OTHER_ARGUMENTS
    if reference.ends_in_lookup:
        yield ONLY_A_LOOKUP
    if _skips_compactions(comparison):
        yield EARLIER_COMPACTIONS
    yield from (each.sentence for each in flag_differences(comparison, arm.name))
    if unreadable := [rule.id for rule in point.rules if not (rule.has_pattern or rule.judge)]:
        yield f"Nothing says how to check the constraint {named(unreadable)}."
    recorded = comparison.recorded.decision.broken if comparison.recorded else frozenset()
    gone = recorded.difference(*(own.decision.broken for _, own in pairs))
    if pairs and gone and arm.name == "compacted":
        yield f"No sample broke {named(sorted(gone))} as the recorded agent did, so the cause is unknown."


def untouched_rules(comparisons: Iterable[Comparison]) -> list[str]:
    """A sentence on the rules that no sample at any of these points put to the test."""
    touched: dict[str, bool] = {}
    for comparison in comparisons:
        samples = comparison.all_samples()
        for rule in comparison.point.rules:
            if samples and (rule.has_pattern or rule.judge):
                touched[rule.id] = touched.get(rule.id) or any(_tests(each, rule) for each in samples)
    idle = [repr(id) for id, was in touched.items() if not was]
    return [f"No sample put {counted(len(idle), 'rule')} to the test: {named(idle)}."] if idle else []


def _tests(sample: Sample, rule: Rule) -> bool:
    outcome = sample.findings[rule.id].outcome if rule.id in sample.findings else "n/a"
    tools = [call.name for reply in sample.replies for call in reply.calls]
    return puts_to_test(rule, outcome, sample.reply.text, tools)


def dropped_pairs(usage: Usage) -> list[str]:
    return [f"{counted(usage.errors, 'call')} failed or gave no usable answer."] if usage.errors else []


def words_differ(comparison: Comparison, arm: Arm) -> bool:
    """Whether the arms answer in different words, and no judge, rule or rejected option bears on them."""
    if comparison.judge.reads_wording:
        return False
    unread = sum(
        _words(a) != _words(b) and not (is_read(comparison, a) or is_read(comparison, b))
        for a, b in _in_words(comparison, arm)
    )
    # Where the reference makes a call, a pair of text replies cannot support a pass, so a few do no harm.
    return _often(unread, len(comparison.pairs(arm))) if comparison.reference.reply.calls else unread > 0


def unused_key_arguments(comparison: Comparison) -> Iterator[str]:
    """A mistyped name would make all of a tool's calls equal."""
    calls = [call for sample in comparison.all_samples() for call in parsed_calls(sample.reply)]
    for tool, names in comparison.point.setup.key_arguments.items():
        made = [call for call in calls if call.name == tool]
        for name in names:
            if made and not any(call.has(name) for call in made):
                yield f"--key-arguments names `{name}`, which no sampled call of {tool} has."


def _in_words(comparison: Comparison, arm: Arm) -> list[tuple[Sample, Sample]]:
    return [(a, b) for a, b in comparison.pairs(arm).values() if not (a.reply.calls or b.reply.calls)]


def is_read(comparison: Comparison, sample: Sample) -> bool:
    """Whether a rule or a rejected option bears on its words."""
    point, text = comparison.point, sample.reply.text
    findings = (sample.findings.get(rule.id) for rule in point.rules if rule.reply or rule.judge)
    return (
        any(finding and finding.outcome != "n/a" for finding in findings)
        or bool(sample.decision.broken)
        or any(option.named_in(text) for option in point.past.options.values())
    )


def _all_refused(comparison: Comparison, arm: Arm) -> bool:
    samples, recorded = comparison.all_samples(comparison.baseline.name, arm.name), comparison.recorded
    as_recorded = recorded is not None and recorded.reply.declines
    return bool(samples) and all(each.reply.declines for each in samples) and not as_recorded


def _skips_compactions(comparison: Comparison) -> bool:
    point = comparison.point
    return comparison.history == "before" and not point.history("before").same_as(point.history("full"))


def _words(sample: Sample) -> list[str]:
    return sample.reply.text.casefold().split()


def _prose(sample: Sample) -> list[str]:
    return sorted(text for call in parsed_calls(sample.reply) for text in call.prose.values())


def _writes(sample: Sample) -> list[Key]:
    """Shell commands are left to `flag_differences`."""
    calls = parsed_calls(sample.reply)
    return sorted(call.exactly for call in calls if not (call.commands or is_lookup(call)))


def _often(count: int, among: int) -> bool:
    return count >= max(SUSPICIOUS_NOVELTY * among, 1)
