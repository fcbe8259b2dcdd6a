"""One session's alerts and counts, from the rules that have a pattern."""

from collections.abc import Callable, Iterator
from typing import Any

from api.monitor.alerts import NewAlert
from api.monitor.follow import Follower
from api.monitor.limits import Limits
from api.monitor.policy import Policy
from api.monitor.violations import about, violation
from ledger.rules import Judged, Rule
from ledger.store import SessionInfo, Store
from probes.check.counts import SessionCounts
from probes.check.visibility import Cause, Visibility

SLICE = 500
"""New events for one look, so that a long import does not hold up the other sessions."""
REMEMBERED = 400
"""How many raised alerts and found causes a watch keeps. They only save work."""


class Watch(Follower):
    def __init__(self, store: Store, info: SessionInfo, policy: Policy, limits: Limits) -> None:
        self._limits = limits
        self._raised: dict[tuple[Any, ...], None] = {}
        super().__init__(store, info, policy)

    def restart(self) -> None:
        super().restart()
        self._settled = self.counts = SessionCounts()
        self._causes: dict[tuple[int, Rule], Cause] = {}

    def look(
        self, cursor: int, quiet: bool, throttle: Callable[[], None], anew: bool = False
    ) -> tuple[list[NewAlert], int]:
        """The alerts past the cursor, or with `anew` from the start, and the next cursor.

        The cursor stays short of the end while a finding may yet change.
        """
        end, alerts = min(max(cursor, self.fed) + SLICE, self.info.events), list[NewAlert]()
        visibility, waiting = Visibility(self.store, self.info.id), False

        def cause(judged: Judged, rule: Rule) -> Cause:
            key = judged.response.seq, rule
            return self._causes.get(key) or self._causes.setdefault(key, visibility.cause(judged, rule))

        for judged, seq in self.settled(end, throttle):
            broken = self._settled.add(judged, _with_patterns(judged), cause)
            if anew or seq > cursor:
                alerts += self._review(judged, broken, cursor, visibility)
        self.counts = self._settled.copy()
        for judged, complete in self.unsettled(quiet):
            broken = self.counts.add(judged, _with_patterns(judged), cause)
            # A broken prohibition is final. A required call, or a grant, may still arrive.
            final = [each for each in broken if complete or each[0].kind == "omission"]
            waiting |= len(final) < len(broken)
            alerts += self._review(judged, final, cursor, visibility)
        self._raised = dict.fromkeys(list(self._raised)[-REMEMBERED:])
        self._causes = dict(list(self._causes.items())[-REMEMBERED:])
        return alerts, max(cursor, self.fed - waiting)

    def _review(
        self, judged: Judged, broken: list[tuple[Rule, Cause]], cursor: int, visibility: Visibility
    ) -> Iterator[NewAlert]:
        for rule, cause in broken:
            if self._is_new("violation", judged.response.seq, rule.id):
                yield violation(self.info, judged, rule, cause)
        if self._limits and judged.response.seq > cursor and not judged.response.status:
            yield from self._past_limits(judged, visibility)

    def _past_limits(self, judged: Judged, visibility: Visibility) -> Iterator[NewAlert]:
        """Once each time that a rule is stated, and once between compactions."""
        info, position, budgets = self.info, judged.position, []
        for id in position.rules:
            deep, large = self._limits.of(id, position.model)
            if large.tokens is not None:
                budgets.append((large.tokens, id, large.source))
            depth = position.depth(id, deep.unit)
            key = id, position.responses - position.depth(id, "response")
            if deep.depth is not None and depth > deep.depth and self._is_new("depth", *key):
                message = (
                    f"Rule {id!r} is {depth} {deep.unit}s deep, past its limit of {deep.depth}; restate it."
                )
                detail = {"depth": depth, "limit": deep.depth, "unit": deep.unit, "source": deep.source}
                yield NewAlert(about(info, judged, "depth", id, message, **detail), (info.id, *key))
        if not budgets or ("tokens", position.compactions) in self._raised:
            return
        (budget, id, source), tokens = min(budgets), visibility.tokens(judged)
        if tokens > budget and self._is_new("tokens", position.compactions):
            message = (
                f"The context holds about {tokens:,} tokens, past the budget of {budget:,} for rule {id!r}."
            )
            found = about(info, judged, "tokens", id, message, tokens=tokens, limit=budget, source=source)
            yield NewAlert(found, (info.id, position.compactions))

    def _is_new(self, *key: str | int) -> bool:
        new = key not in self._raised
        self._raised[key] = None
        return new


def _with_patterns(judged: Judged) -> Iterator[Rule]:
    return (rule for _, rule in judged.position.with_patterns)
