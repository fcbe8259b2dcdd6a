"""Decide which groups are repeats, and which are the most worth writing down."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import log2

from probes.repeats.grouping import grouped
from probes.repeats.merging import Paraphrases
from probes.repeats.remarks import Remark
from probes.repeats.result import Kind, Occasion, Repeat
from probes.repeats.wording import best_quote, kind_of, line_for
from probes.repeats.written import instructions_of

SESSIONS: dict[Kind, int] = {"correction": 2, "reminder": 3, "routine": 3}
"""In how many sessions it must have been said. The kinds stand in the order of their worth."""
WORDINGS = 3
"""How many of a repeat's wordings are looked for in the instruction files."""


def groups_of(remarks: Iterable[Remark], least: int) -> list[Paraphrases]:
    """Those that are an instruction of some kind, and were said in at least so many sessions."""
    common = (group for group in grouped(remarks) if _sessions(group) >= least)
    groups = [
        Paraphrases(group, kind, best_quote(group, kind)) for group in common if (kind := kind_of(group))
    ]
    return sorted(groups, key=lambda group: ([*SESSIONS].index(group.kind), -_sessions(group.remarks)))


def repeats_of(project: str | None, groups: Iterable[Paraphrases]) -> Iterator[Repeat]:
    messages = set[frozenset[tuple[str, int]]]()
    for remarks, kind, quote, worded in groups:
        said = {(each.session, each.seq): each.text for each in reversed(remarks)}
        # A prompt that a script sends again and again is one repeat, and not one for each sentence.
        is_told = kind != "correction" and frozenset(said) in messages
        if is_told or _sessions(remarks) < (2 if worded else SESSIONS[kind]):
            continue
        messages.add(frozenset(said))
        yield Repeat(
            text=quote,
            kind=kind,
            count=len(said),
            sessions=_sessions(remarks),
            project=project,
            said=[
                Occasion(session=session, seq=seq, quote=said[session, seq]) for session, seq in sorted(said)
            ],
            line=worded or line_for(quote, kind),
        )


def ranked(repeats: Iterable[Repeat], limit: int, read_files: bool) -> list[Repeat]:
    """Within a kind, what is not written down yet comes first."""
    best, instructions = sorted(repeats, key=_place)[: 2 * limit], cache(instructions_of)
    for repeat in best if read_files else ():
        if repeat.line and (files := instructions(repeat.project)):
            wordings = dict.fromkeys([repeat.text, *(each.quote for each in repeat.said)])
            files.mark(repeat, [repeat.line, *[*wordings][:WORDINGS]])
    return sorted(best, key=_place)[:limit]


def _place(repeat: Repeat) -> tuple[int, bool, float]:
    return [*SESSIONS].index(repeat.kind), bool(repeat.written), -repeat.sessions - log2(repeat.count)


def _sessions(remarks: Sequence[Remark]) -> int:
    return len({remark.session for remark in remarks})
