"""This process's copy of a session, folded by the same code as the ledger's."""

from collections.abc import Iterable
from functools import cached_property

from ledger.codec import Json, loads
from ledger.context import Item, MemoryLog, View, build_view
from ledger.context.fold import ITEM_TYPES, fold
from ledger.errors import BadInput
from ledger.events import Event
from ledger.responses import Grouper
from ledger.rules import Checker
from ledger.validation import validate
from ledger.wrap.backlog import Backlog
from ledger.wrap.pieces import Key, Piece, key_of, only_reasons


class Mirror:
    def __init__(self, session: str, stored: Iterable[Event], backlog: Backlog) -> None:
        self.log = MemoryLog(stored)
        self.view = build_view(self.log)
        self.responses: dict[str, Event] = {}
        """For each response id, its last event."""
        self.since_compaction = 0
        """How many items were appended since the latest compaction."""
        self._session, self._backlog = session, backlog
        self._grouper = Grouper()
        self._keys: dict[tuple[str, int], Key] = {}
        self._refs: dict[Key, str | None] = {}
        self._checked = 0
        for event in self.log.events:
            self._grouper.key(event)
            self._note(event)
        self.catch_up()

    def catch_up(self) -> None:
        """Take in what was recorded since the last time, by a wrapper or by hand."""
        rewound = False
        for id, type, payload in self._backlog.take():
            try:
                data = validate(
                    {"session": self._session, "id": id, "type": type, "data": loads(payload)}
                ).data
            except BadInput:
                continue  # The ledger refuses it too.
            if self.log.by_id([id]):
                continue
            event = self.log.add(type, {} if type == "other" else data, id)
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
            if only_reasons(key, data):
                reasoning.append(item)
            else:
                found.append(Piece(key, data, item.response, items=(*reasoning, item)))
                reasoning = []
        return found

    def dropped_ref(self, key: Key) -> str | None:
        """The event that held this and that a compaction dropped, if there is just one."""
        ref = self._refs.get(key)
        return None if ref in self.view.items else ref

    def _note(self, event: Event) -> None:
        if event.kind in ITEM_TYPES:
            key = self._keys[event.id, 0] = key_of(event.type, event.data)
            self._refs[key] = None if key in self._refs else event.id
            self.since_compaction += 1
        elif event.type == "compaction":
            self.since_compaction = 0
        if event.from_model and (id := event.data.get("response_id")):
            self.responses[id] = event


def _data(item: Item) -> Json:
    if item.type == "opaque" and item.part is not None and not item.event.erased:
        entry: Json = item.event.data["context"][item.part]  # With the digest, which a view leaves out.
        return entry
    return item.data
