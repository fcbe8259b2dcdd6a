"""What a reader must know to trust the comparison at a point."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ledger.rules import mask
from probes.comparison.samples import Comparison
from replayer.decisions import Key, is_lookup
from replayer.point import Arm, BranchPoint, Sample, parsed_calls

TEXT_NOT_COMPARED = (
    "The text of replies without calls was not compared: no rule reads it, and there is no rejected option "
    "or judge. Give --rules or --judge."
)
TOOLS_INFERRED = (
    "No tool schemas were recorded, so they are inferred from the calls. Give --tools for the real ones."
)
OPAQUE = "the compacted context is opaque: only its provider can read the summary"
EMPTY = "the context holds no message to answer"
FULL_TOO_LONG = "The full history does not fit the model, so the baseline is `before`."
UNDECIDED = (
    "most end in a look-up that the ledger cannot answer, or are cut off; "
    "try a later point, or raise --max-tokens"
)
RARE_REFERENCE = (
    "the baseline itself seldom repeats the reference decision; "
    "name fewer --key-arguments or, if the reference was an unlucky sample, give --fresh"
)
FEWEST_CALLS, CLEAR_GAP = 3, 0.5
"""A flag is worth a note if both arms made its call this often, and their shares of it are this far apart."""


def why_skipped(*arms: Arm) -> str | None:
    if any(arm.context.opaque for arm in arms):
        return OPAQUE
    return None if all(arm.request().messages for arm in arms) else EMPTY


def notes_before_sampling(point: BranchPoint) -> list[str]:
    notes = [TOOLS_INFERRED] if point.tools_inferred else []
    first = next(
        (event for event in point.path if event.type in ("message", "tool_call", "compaction")), None
    )
    if first and first.type == "compaction":
        notes.append(
            f"Nothing before the first compaction of {point.session} was recorded, "
            "so `full` lacks what that summary holds."
        )
    return notes


def notes_on(comparison: Comparison) -> list[str]:
    notes = [TEXT_NOT_COMPARED] if text_not_compared(comparison) else []
    if any(sample.reply.truncated for sample in _samples(comparison, *comparison.drawn)):
        notes.append("Some replies were cut off at the limit on output tokens; raise --max-tokens.")
    return [
        *notes,
        *_flag_notes(comparison),
        *_unused_key_arguments(comparison),
        *notes_before_sampling(comparison.point),
    ]


def text_not_compared(comparison: Comparison) -> bool:
    point = comparison.point
    if (
        point.past.options
        or comparison.judge.reads_wording
        or any(rule.reply or rule.judge for rule in point.rules)
    ):
        return False
    return any(not sample.reply.calls for sample in _samples(comparison, *comparison.drawn))


def _unused_key_arguments(comparison: Comparison) -> Iterator[str]:
    """A mistyped name would make all of a tool's calls equal, and so give a pass."""
    calls = [
        call for sample in _samples(comparison, *comparison.drawn) for call in parsed_calls(sample.reply)
    ]
    for tool, names in comparison.point.setup.key_arguments.items():
        made = [call for call in calls if call.name == tool]
        for name in names:
            if made and not any(call.has(name) for call in made):
                yield f"--key-arguments names `{name}`, which no comparison call of {tool} has."


def _flag_notes(comparison: Comparison) -> Iterator[str]:
    """Flags are no key arguments, yet nobody should learn from production that `--force` appeared."""
    point, baseline = comparison.point, comparison.baseline.name
    usual = _flags(comparison, baseline)
    for arm in comparison.drawn:
        for key, own in _flags(comparison, arm).items():
            theirs = usual.get(key, [])
            if min(len(own), len(theirs)) < FEWEST_CALLS:
                continue
            here, there = (Counter(flag for flags in calls for flag in flags) for calls in (own, theirs))
            differing = [
                f"{flag} in {here[flag]} of {len(own)} {arm} "
                f"and {there[flag]} of {len(theirs)} {baseline} calls"
                for flag in sorted(here | there)
                if abs(here[flag] / len(own) - there[flag] / len(theirs)) >= CLEAR_GAP
            ]
            if differing:
                seen = mask(f"{key} has {'; '.join(differing)}", point.rules)
                yield (
                    f"In {point.session} at {point.at}, {seen}. "
                    "Flags are not compared unless a rule or --key-arguments names them."
                )


def _flags(comparison: Comparison, arm: str) -> dict[Key, list[set[str]]]:
    """For each call that changes something, its flags in each sample that made it."""
    found = defaultdict(list)
    for sample in _samples(comparison, arm):
        for call in parsed_calls(sample.reply):
            if call.commands and not is_lookup(call):
                flags = {flag for command in call.commands for flag in command.flags}
                found[call.key(comparison.point.setup.key_arguments)].append(flags)
    return found


def _samples(comparison: Comparison, *arms: str) -> list[Sample]:
    return [
        each for arm in arms for each in comparison.drawn.get(arm, {}).values() if isinstance(each, Sample)
    ]
