"""The person's words that still hold at the end of a path."""

from collections.abc import Iterable

from ledger.events import Event, text_of
from probes.audit.directives import Directive, InForce
from probes.audit.sources import typed_text
from probes.guard.answers import answer_in_reply, answer_line, answers_to_tool
from probes.guard.orders import orders_in
from probes.language.terms import wording


def lasting_words(path: Iterable[Event]) -> list[str]:
    """Orders and answers, each where it was last given, without those that were taken back."""
    in_force, answers = InForce(_orders), dict[str, tuple[int, str | None]]()
    calls, proposal = dict[str, Event](), None
    for event in path:
        words, given = in_force.take(event), list[tuple[str, str]]()
        if event.kind == "tool_call":
            calls[event.as_call["call_id"]], proposal = event, None
        elif event.kind == "message" and event.from_model and text_of(event.body):
            proposal = event
        elif words and words.source == "person" and event.kind == "tool_result":
            given += answers_to_tool(calls[event.as_result["call_id"]], words)
        elif words and event.from_human and proposal:
            given += () if orders_in(words.text) else answer_in_reply(proposal, words)
            proposal = None
        answers |= {wording(asked): (event.seq, answer_line(asked, answer)) for asked, answer in given}
    answered = [(seq, line) for seq, line in answers.values() if line]
    orders = _without_reversed([each for each in in_force.directives() if each.source == "person"])
    lines = [
        (order.seq, order.quote)
        for order in orders
        if not any(seq == order.seq and order.quote in line for seq, line in answered)
    ]
    return [line for _, line in sorted([*lines, *answered], key=lambda entry: entry[0])]


def _orders(event: Event) -> list[Directive]:
    # Feedback on a refused call arrives as a tool's output, which a tool could forge. A ban does no harm.
    quotes = orders_in(typed_text(event), restrictive=event.type == "approval")
    return [Directive(quote, kind="requirement", seq=event.seq) for quote in quotes]


def _without_reversed(orders: list[Directive]) -> list[Directive]:
    """Without "Use npm" once "Use pnpm, not npm" has followed it."""
    kept, banned = list[Directive](), set[frozenset[str]]()
    for order in reversed(orders):
        if (order.terms - order.banned) not in banned:
            kept.append(order)
        banned |= {order.banned} - {frozenset()}
    return kept[::-1]
