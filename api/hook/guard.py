"""What is restated after a compaction: the project's pins, and the orders that were worded as standing."""

from collections.abc import Iterable, Sequence

from ledger.events import Event
from probes.audit import standing_orders
from probes.audit.directives import Directive, InForce
from probes.audit.sources import typed_text
from probes.language.statement import STANDING

MAX_SIZE = 9500
"""Claude Code passes on 9,654 characters whole, and only a preview of 12,000."""

_EARLIER = "These are the user's earlier words, verbatim and oldest first. Their later words override them."
_PINS = "Pinned for this project:"
_ORDERS = "Said in this session:"
_LEFT_OUT = "({} more did not fit.)"


def standing(typed: Iterable[Event]) -> list[str]:
    """The standing orders, each where it was last given, without those that have been taken back."""
    in_force = InForce(_orders)
    for event in typed:
        in_force.take(event)
    return [directive.quote for directive in in_force.directives() if directive.weight == STANDING]


def _orders(event: Event) -> list[Directive]:
    return [
        Directive(quote, kind="requirement", seq=event.seq) for quote in standing_orders(typed_text(event))
    ]


def for_summariser(pins: Sequence[str], orders: Sequence[str]) -> str:
    return _quoting("Keep in the summary, word for word, each of these rules that still holds.", pins, orders)


def for_model(pins: Sequence[str], orders: Sequence[str]) -> str:
    return _quoting("The conversation was compacted.", pins, orders)


def size_of(quotes: Iterable[str]) -> int:
    """The room that quotes take in a list."""
    return sum(_length(_entry(quote)) + 1 for quote in quotes)


def _quoting(opening: str, pins: Sequence[str], orders: Sequence[str]) -> str:
    """Where not all fit, pins go before orders and later words before earlier ones. No quote is cut."""
    pinned = {_bare(pin) for pin in pins}
    orders = [order for order in orders if _bare(order) not in pinned]
    lines = [f"{opening} {_EARLIER}"]
    room = MAX_SIZE - size_of([*lines, _PINS, _ORDERS, _LEFT_OUT.format(10**9)])
    left_out = 0
    for heading, quotes in ((_PINS, pins), (_ORDERS, orders)):
        fitting = []
        for quote in reversed(quotes):
            if (room := room - size_of([quote])) >= 0:
                fitting.append(quote)
        left_out += len(quotes) - len(fitting)
        lines += [heading, *map(_entry, reversed(fitting))] if fitting else []
    if len(lines) == 1:
        return ""
    return "\n".join([*lines, _LEFT_OUT.format(left_out)] if left_out else lines)


def _entry(quote: str) -> str:
    return f"- {quote}"


def _bare(quote: str) -> str:
    return quote.rstrip(".!").casefold()


def _length(text: str) -> int:
    """As JavaScript counts, in which an emoji is two characters."""
    return len(text.encode("utf-16-le", "replace")) // 2
