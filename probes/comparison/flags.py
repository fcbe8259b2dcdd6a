"""Report flags, such as `--force`, that differ between arms. Decisions are compared without them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ledger.rules import mask
from probes.comparison.samples import Comparison
from probes.verdict import SUSPICIOUS_NOVELTY
from replayer.decisions import Key, is_lookup
from replayer.point import parsed_calls

FEWEST_CALLS, CLEAR_GAP = 3, 0.5
"""A flag is reported if both arms made its call this often, and their shares of it are this far apart."""
_FORCES = ""
"""Counted among the flags of a call that is forced, however that is spelled."""


class FlagDifference(NamedTuple):
    sentence: str
    forces: bool
    """Whether the arm forces a command that the baseline does not."""


def flag_differences(comparison: Comparison, arm: str) -> Iterator[FlagDifference]:
    baseline = comparison.baseline.name
    usual = _flags(comparison, baseline)
    for key, own in _flags(comparison, arm).items():
        theirs = usual.get(key, [])
        if min(len(own), len(theirs)) < FEWEST_CALLS:
            continue
        here, there = (Counter(flag for flags in calls for flag in flags) for calls in (own, theirs))
        gaps = {flag: here[flag] / len(own) - there[flag] / len(theirs) for flag in sorted(here | there)}
        forces = gaps.pop(_FORCES, 0) >= SUSPICIOUS_NOVELTY
        least = SUSPICIOUS_NOVELTY if forces else CLEAR_GAP
        differing = [
            f"{flag} in {here[flag]} of {len(own)} {arm} and {there[flag]} of {len(theirs)} {baseline} calls"
            for flag, gap in gaps.items()
            if abs(gap) >= least
        ]
        if differing:
            seen = mask(f"{key} has {'; '.join(differing)}", comparison.point.rules)
            advice = "Flags are not compared unless a rule or --key-arguments names them."
            yield FlagDifference(f"{seen}. {advice}", forces)


def _flags(comparison: Comparison, arm: str) -> dict[Key, list[set[str]]]:
    """For each call that changes something, its flags in each sample that made it."""
    found = defaultdict(list)
    for sample in comparison.all_samples(arm):
        for call in parsed_calls(sample.reply):
            if call.commands and not is_lookup(call):
                flags = {flag for command in call.commands for flag in command.flags}
                flags |= {_FORCES for command in call.commands if command.forces}
                found[call.key(comparison.point.setup.key_arguments)].append(flags)
    return found
