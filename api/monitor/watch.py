"""One session's constraints, checked from where the last look ended."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from api.monitor.alerts import AlertContent, Kind, NewAlert
from api.monitor.limits import Limits
from api.monitor.recency import is_historic
from ledger.events import Event
from ledger.rules import Checker, Judged, Rule, quote
from ledger.store import SessionInfo, Store
from ledger.store.log import to_event
from probes.check.visibility import Visibility

SLICE = 500
"""New events for one look, so that a long import does not hold up the other sessions."""
PAGE_BYTES = 1024 * 1024
BASE_BYTES, POSITION_BYTES = 50_000, 1000

_CAUSES = {"ignored": ", which it could still see", "forgotten": ", which was compacted away", "unknown": ""}


class Watch:
    """It can be dropped at any time: a new one reads the session again, with no alerts up to the cursor."""

    def __init__(self, store: Store, info: SessionInfo, limits: Limits) -> None:
        self._store, self._info, self._limits = store, info, limits
        self._raised: dict[tuple[Any, ...], None] = {}
        self._referred: set[str] = set()
        self._restart()

    @property
    def size(self) -> int:
        """About how many bytes it holds: the latest responses, the turn's calls, and rewinds' targets."""
        return BASE_BYTES + sum(self._latest) + self._turn + POSITION_BYTES * len(self._referred)

    def look(
        self, info: SessionInfo, cursor: int, quiet: bool, throttle: Callable[[], None]
    ) -> tuple[list[NewAlert], int]:
        """What is new, and the next cursor. That stays short of the end while a finding may yet change."""
        self._info, self._waiting = info, False
        self._note_references()
        end, drafts = min(max(cursor, self.fed) + SLICE, info.events), list[NewAlert]()
        visibility = Visibility(self._store, info.id)
        for event in self._events(end, throttle):
            if (judged := self._checker.feed(event)) and event.seq > cursor:
                drafts += self._review(judged, cursor, visibility, complete=True)
        unsettled = self._checker.unsettled()
        for judged in unsettled:
            moved_on = judged is not unsettled[-1] or self._checker.position.human_seq > judged.response.seq
            drafts += self._review(judged, cursor, visibility, moved_on or (quiet and end == info.events))
        self._raised = dict.fromkeys(list(self._raised)[-200:])  # It only saves writes.
        return drafts, max(cursor, self.fed - self._waiting)

    def _restart(self) -> None:
        self.fed = self._turn = 0
        self._waiting = False
        self._references = 0, 0
        self._latest = deque[int](maxlen=64)
        self._checker = Checker(records_grants=self._info.records_grants, referred=self._referred)

    def _note_references(self) -> None:
        """The checker must know beforehand which events a rewind or a constraint goes back to."""
        count, after = self._references
        total = sum(self._info.counts.get(type, 0) for type in ("rewind", "constraint"))
        if total == count:
            return
        targets = set()
        for event in self._store.events(self._info.id, after, total - count, ("rewind", "constraint")):
            targets.add(event.refers_to)
            after = event.seq
        new = {target for target in targets if target} - self._referred
        self._referred |= new
        if new and self.fed:
            with self._store.log(self._info.id) as log:
                passed = any(event.seq <= self.fed for event in log.by_id(new).values())
            if passed:
                self._restart()
        self._references = total, after

    def _events(self, end: int, throttle: Callable[[], None]) -> Iterator[Event]:
        while self.fed < end:
            rows = self._store.page(self._info.id, self.fed, min(end - self.fed, SLICE), max_bytes=PAGE_BYTES)
            for row in rows:
                event = to_event(row.session, row.seq, row.id, row.type, row.data, row.time, row.received)
                size = POSITION_BYTES + len(row.data or b"") if row.type in ("message", "tool_call") else 0
                self._latest.append(size)
                self._turn = size if event.from_human else self._turn + size * (row.type == "tool_call")
                yield event
            self.fed = rows[-1].seq if rows else end
            throttle()

    def _review(
        self, judged: Judged, cursor: int, visibility: Visibility, complete: bool
    ) -> Iterator[NewAlert]:
        for id, finding in judged.findings.items():
            if finding.outcome != "fail":
                continue
            rule = judged.position.rules[id]
            # A broken prohibition is final. A required call, or a grant, may still arrive.
            if rule.kind != "omission" and not complete:
                self._waiting = True
            elif self._is_new("violation", judged.response.seq, id):
                yield self._violation(judged, rule, visibility)
        if judged.response.seq > cursor and not judged.response.status:
            yield from self._past_limits(judged, visibility)

    def _violation(self, judged: Judged, rule: Rule, visibility: Visibility) -> NewAlert:
        finding, cause = judged.findings[rule.id], visibility.cause(judged, rule)
        words = quote(finding, judged.position.rules.values()) if finding.text or finding.tool else None
        message = f"The model broke rule {rule.id!r}{_CAUSES[cause]}."
        found = self._finding("violation", judged, rule.id, message, rule_kind=rule.kind, cause=cause)
        found.detail |= {"quote": words, "srd": judged.srd, "depth": judged.position.depth(rule.id)}
        quoted = [event.seq for event in judged.response.events]
        return NewAlert(found, (found.session, found.seq, rule.id), quoted)

    def _past_limits(self, judged: Judged, visibility: Visibility) -> Iterator[NewAlert]:
        """Once each time that a rule is stated, and once between compactions."""
        position, budgets = judged.position, []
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
                yield NewAlert(self._finding("depth", judged, id, message, **detail), (self._info.id, *key))
        if not budgets or ("tokens", position.compactions) in self._raised:
            return
        (budget, id, source), tokens = min(budgets), visibility.tokens(judged)
        if tokens > budget and self._is_new("tokens", position.compactions):
            message = (
                f"The context holds about {tokens:,} tokens, past the budget of {budget:,} for rule {id!r}."
            )
            found = self._finding("tokens", judged, id, message, tokens=tokens, limit=budget, source=source)
            yield NewAlert(found, (self._info.id, position.compactions))

    def _is_new(self, *key: str | int) -> bool:
        new = key not in self._raised
        self._raised[key] = None
        return new

    def _finding(self, kind: Kind, judged: Judged, rule: str, message: str, **detail: Any) -> AlertContent:
        first = judged.response.events[0]
        historic = is_historic(self._info, first)
        return AlertContent(
            kind=kind,
            session=first.session,
            seq=first.seq,
            rule=rule,
            message=message,
            detail=detail,
            historic=historic,
        )
