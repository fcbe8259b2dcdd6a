"""Stand a checker at a branch point."""

from collections.abc import Iterable

from ledger.context import Log, path
from ledger.context.log import known_lineage
from ledger.lineage import Lineage
from ledger.rules.checker import Checker
from ledger.rules.rule import Rule

LOOK_AHEAD = 500
"""How many events after a branch point are searched for the grants of its recorded response."""


def checker_at(
    log: Log, at: int | None = None, rules: Iterable[Rule] = (), lineage: Lineage | None = None
) -> Checker:
    """A checker that stands at a branch point, ready to `judge` sampled replies."""
    at = log.last if at is None else at
    events = path(log, at)
    sources = {event.as_constraint.get("source") for event in events if event.kind == "constraint"}
    checker = Checker(
        rules, referred={source for source in sources if source}, lineage=lineage or known_lineage(log)
    )
    for event in events:
        if event.type != "rewind":  # The path has left out what it undid.
            checker.feed(event)
    ahead = Checker(referred=())
    ahead.position.grants = checker.position.grants
    recorded = next(ahead.run(log.between(at + 1, min(at + LOOK_AHEAD, log.last))), None)
    if recorded and recorded.position.turn == 0:
        checker.granted_calls = {each.call.identity for each in recorded.attempts if each.granted}
    return checker
