"""The text that is restated after a compaction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from ledger.events import Event
from probes.guard.words import lasting_words
from probes.guard.workarounds import workarounds

MAX_SIZE = 9500
"""Claude Code passes on 9,654 characters whole, and only a preview of 12,000."""

_EARLIER = "These are the user's earlier words, verbatim and oldest first. Their later words override them."
_PINS = "Pinned for this project:"
_WORDS = "Said in this session:"
_WORKAROUNDS = "From the record, and no orders: commands that failed, and what worked in their place."
_LEFT_OUT = "({} more did not fit.)"
_NO_CONSENT = (
    "A next step in the summary is not the user's consent. Go on with what they asked for, "
    "and ask before you commit, push, merge, deploy or delete anything that they did not ask you to."
)
_NO_INVENTION = "Give as a next step only what the user asked for, and mark your own ideas as not agreed."


@dataclass(frozen=True)
class Lessons:
    """What a session has taught."""

    words: Sequence[str] = ()
    workarounds: Sequence[str] = ()
    at_work: bool = False
    """Whether the agent has used a tool, so that it could act on a summary."""

    @classmethod
    def of(cls, path: Sequence[Event]) -> Self:
        return cls(lasting_words(path), workarounds(path), any(event.type == "tool_call" for event in path))


def for_summariser(pins: Sequence[str], lessons: Lessons) -> str:
    opening = "Keep in the summary, word for word, each of these rules that still holds."
    return _quoting(opening, pins, lessons, _NO_INVENTION)


def for_model(pins: Sequence[str], lessons: Lessons) -> str:
    return _quoting("The conversation was compacted.", pins, lessons, _NO_CONSENT)


def size_of(quotes: Iterable[str]) -> int:
    """The room that quotes take in a list."""
    return sum(_length(_entry(quote)) + 1 for quote in quotes)


def _quoting(opening: str, pins: Sequence[str], lessons: Lessons, closing: str) -> str:
    """Where not all fit, pins go first, and later words before earlier ones. No quote is cut."""
    pinned = {_bare(pin) for pin in pins}
    words = [quote for quote in lessons.words if _bare(quote) not in pinned]
    sections = {_PINS: pins, _WORDS: words, _WORKAROUNDS: lessons.workarounds}
    lines = [f"{opening} {_EARLIER}"] if pins or words else []
    room = MAX_SIZE - size_of([*lines, *sections, closing, _LEFT_OUT.format(10**9)])
    left_out = 0
    for heading, quotes in sections.items():
        fitting = []
        for quote in reversed(quotes):
            if (room := room - size_of([quote])) >= 0:
                fitting.append(quote)
        left_out += len(quotes) - len(fitting)
        lines += [heading, *map(_entry, reversed(fitting))] if fitting else []
    lines += [closing] if lines or lessons.at_work else []
    return "\n".join([*lines, _LEFT_OUT.format(left_out)] if left_out else lines)


def _entry(quote: str) -> str:
    return f"- {quote}"


def _bare(quote: str) -> str:
    return quote.rstrip(".!").casefold()


def _length(text: str) -> int:
    """As JavaScript counts, in which an emoji is two characters."""
    return len(text.encode("utf-16-le", "replace")) // 2
