"""This process's copy of a session, folded by the same code as the ledger's."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ledger.codec import Json, load_or_error
from ledger.context import Item, MemoryLog, View, build_view
from ledger.context.fold import ITEM_TYPES, fold
from ledger.errors import BadInput
from ledger.events import Event
from ledger.responses import Grouper
from ledger.rules import Checker
from ledger.validation import validate
from ledger.wrap.pieces import Piece, PieceKey, is_only_reasoning, key_of
from ledger.wrap.recent import RecentEvents


class Mirror:
    def __init__(self, session: str, stored: Iterable[Event], recent: RecentEvents) -> None:
        self.log = MemoryLog(stored)
        self.view = build_view(self.log)
        self.responses: dict[str, Event] = {}
        """For each response id, its last event."""
        self.bad_rules: dict[str, str] = {}
        """For each constraint that was refused, the reason."""
        self.answers: dict[int, int | None] = {}
        """For each result's seq, that of its call."""
        self.calls: dict[str, int] = {}
        """For each call id, the seq of its latest call."""
        self.since_compaction = 0
        """How many items were appended since the latest compaction."""
        self._session, self._recent = session, recent
        self._grouper = Grouper()
        self._keys: dict[tuple[str, int], PieceKey] = {}
        self._holders: dict[PieceKey, Event | None] = {}
        self._waiting: dict[str, list[int]] = defaultdict(list)
        self._checked = 0
        for event in self.log.events:
            self._grouper.key(event)
            self._note(event)
        self.catch_up()

    def catch_up(self) -> None:
        """Take in what was recorded since the last time, by a wrapper or by hand."""
        rewound = False
        for id, type, payload in self._recent.take():
            data = self._accepted(id, type, payload)
            if data is None:
                continue
            event = self.log.add(type, data, id)
            response = self._grouper.key(event)
            self._note(event)
            rewound |= type == "rewind"
            if not rewound:
                fold(self.view, [event], self.log)
                if response is not None:  # A fold of one event cannot see that it continues a response.
                    self.view.items[id] = Item(event, None, response)
        if rewound:
            self.view = build_view(self.log)

    @property
    def checker(self) -> Checker:
        for event in self.log.between(self._checked + 1, self.log.last):
            self._checked = event.seq
            self._checker.feed(event)
        return self._checker

    @cached_property
    def _checker(self) -> Checker:
        return Checker()

    def pieces(self, view: View | None = None) -> list[Piece]:
        """What the model sees, now or in another view."""
        found: list[Piece] = []
        reasoning: list[Item] = []
        for item in (view or self.view).items.values():
            if item.hidden or item.type == "erased":
                continue
            data = _data(item)
            name = (item.ref, item.edit.seq if item.edit else 0)
            key = self._keys.get(name) or self._keys.setdefault(name, key_of(item.type, data))
            if is_only_reasoning(key, data):
                reasoning.append(item)
            else:
                found.append(Piece(key, data, item.response, items=(*reasoning, item)))
                reasoning = []
        return found

    def dropped(self, key: PieceKey) -> Item | None:
        """The event that held this and that a compaction dropped, if there is just one."""
        event = self._holders.get(key)
        if event is None or event.id in self.view.items:
            return None
        return Item(event, None, event.as_message.get("response_id") if event.from_model else None)

    def _accepted(self, id: str, type: str, payload: bytes) -> Json | None:
        """The event's data, unless the ledger will refuse it or has it already."""
        data = load_or_error(payload)
        rule = str(data.get("id")) if type == "constraint" and isinstance(data, dict) else None
        try:
            validate({"session": self._session, "id": id, "type": type, "data": data})
        except BadInput as error:
            if rule:
                self.bad_rules[rule] = str(error)
            return None
        self.bad_rules.pop(rule or "", None)
        return None if self.log.by_id([id]) else {} if type == "other" else data

    def _note(self, event: Event) -> None:
        if event.kind in ITEM_TYPES:
            key = self._keys[event.id, 0] = key_of(event.type, event.data)
            self._holders[key] = None if key in self._holders else event
            self.since_compaction += 1
        elif event.type == "compaction":
            self.since_compaction = 0
        if event.kind == "tool_call":
            self.calls[event.as_call["call_id"]] = event.seq
            self._waiting[event.as_call["call_id"]].append(event.seq)
        elif event.kind == "tool_result":
            waiting = self._waiting[event.as_call["call_id"]]
            self.answers[event.seq] = waiting.pop() if waiting else self.calls.get(event.as_call["call_id"])
        if event.from_model and (id := event.as_message.get("response_id")):
            self.responses[id] = event


def _data(item: Item) -> Json:
    if item.type == "opaque" and item.part is not None and not item.event.erased:
        entry: Json = item.event.data["context"][item.part]  # With the digest, which a view leaves out.
        return entry
    return item.data
