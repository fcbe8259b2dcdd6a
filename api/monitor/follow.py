"""Read a growing session's responses from where the last look ended."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from api.monitor.policy import Policy
from ledger.events import Event
from ledger.rules import Checker, Judged, Rule
from ledger.rules.rule import stored_rule
from ledger.store import SessionInfo, Store
from ledger.store.erase import PREFIX as ERASURE_PREFIX
from ledger.store.log import to_event

PAGE_ROWS, PAGE_BYTES = 500, 1024 * 1024
BASE_BYTES, POSITION_BYTES = 50_000, 1000


class Follower:
    """It can be dropped at any time: a new one reads the session again."""

    def __init__(self, store: Store, info: SessionInfo, policy: Policy) -> None:
        self.store, self.info, self.policy = store, info, policy
        self.lineage = store.lineage(info)
        self._referred: set[str] = set()
        self._coming: set[Rule] = set()
        self._references = 0, 0
        self.restart()

    @property
    def size(self) -> int:
        """About how many bytes it holds: the latest responses, the turn's calls, and rewinds' targets."""
        return BASE_BYTES + sum(self._latest) + self._turn + POSITION_BYTES * len(self._referred)

    def restart(self) -> None:
        self.fed = self._turn = 0
        self._began = self.info.events
        self.outdated = False
        """Whether events that it had read may have been erased since."""
        self._latest = deque[int](maxlen=64)
        self.checker = Checker(
            self.policy.rules,
            records_grants=self.info.records_grants,
            referred=self._referred,
            coming=self._coming,
            lineage=self.lineage,
            binding=True,
        )

    def prepare(self, info: SessionInfo, policy: Policy) -> bool:
        """Call it before each look. Tells whether a new agent or label has brought in more rules."""
        self.info, exempt = info, self.checker.position.exempt
        lineage = self.store.lineage(info)
        changed = lineage != self.lineage or policy is not self.policy or self.outdated
        self.lineage, self.policy = lineage, policy
        if self._note_references() or changed:
            self.restart()
        return any(rule.applies_to and rule.applies_to.covers(lineage) for rule in exempt.values())

    def settled(self, end: int, throttle: Callable[[], None]) -> Iterator[tuple[Judged, int]]:
        """The responses that events up to `end` settle, each with the seq of the event that did."""
        for event in self._events(end, throttle):
            if judged := self.checker.feed(event):
                yield judged, event.seq

    def unsettled(self, quiet: bool) -> Iterator[tuple[Judged, bool]]:
        """The latest responses, each with whether it is complete."""
        latest, ended = self.checker.unsettled(), quiet and self.fed == self.info.events
        for each in latest:
            yield each, ended or each is not latest[-1] or self.checker.position.human_seq > each.response.seq

    def _note_references(self) -> bool:
        """Whether a new rewind or constraint needs something that the checker has not kept."""
        count, after = self._references
        total = sum(self.info.counts.get(type, 0) for type in ("rewind", "constraint"))
        if total == count:
            return False
        events = list(self.store.events(self.info.id, after, total - count, ("rewind", "constraint")))
        self._references = total, events[-1].seq if events else after
        rules = (stored_rule(event.data) for event in events if event.kind == "constraint")
        coming = {rule for rule in rules if rule.unless_after} - self._coming
        new = {event.refers_to for event in events if event.refers_to} - self._referred
        self._referred |= new
        self._coming |= coming
        if coming or not (new and self.fed):
            return bool(coming)
        with self.store.log(self.info.id) as log:
            return any(event.seq <= self.fed for event in log.by_id(new).values())

    def _events(self, end: int, throttle: Callable[[], None]) -> Iterator[Event]:
        while self.fed < end:
            rows = self.store.page(
                self.info.id, self.fed, min(end - self.fed, PAGE_ROWS), max_bytes=PAGE_BYTES
            )
            for row in rows:
                event = to_event(row.session, row.seq, row.id, row.type, row.data, row.time, row.received)
                size = POSITION_BYTES + len(row.data or b"") if row.type in ("message", "tool_call") else 0
                self._latest.append(size)
                self._turn = size if event.from_human else self._turn + size * (row.type == "tool_call")
                self.outdated |= row.seq > self._began and row.id.startswith(ERASURE_PREFIX)
                yield event
            self.fed = rows[-1].seq if rows else end
            throttle()


Kept = TypeVar("Kept", bound=Follower)


class Followers(Generic[Kept]):
    """A cache of followers. Past `max_bytes` it drops the least recently used."""

    def __init__(self, max_bytes: int) -> None:
        self._kept = OrderedDict[str, Kept]()
        self._size, self._max_bytes = 0, max_bytes

    def take(self, session: str) -> Kept | None:
        if follower := self._kept.pop(session, None):
            self._size -= follower.size
        return follower

    def keep(self, follower: Kept) -> None:
        self._kept[follower.info.id] = follower
        self._size += follower.size
        while self._size > self._max_bytes and len(self._kept) > 1:
            self._size -= self._kept.popitem(last=False)[1].size
