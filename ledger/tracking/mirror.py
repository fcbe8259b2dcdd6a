"""A copy of a session in memory, folded by the same code as the ledger's."""

from collections import defaultdict
from collections.abc import Iterable

from ledger.codec import Json
from ledger.context import Item, MemoryLog, View, build_view
from ledger.context.fold import ITEM_TYPES, fold
from ledger.events import Event
from ledger.responses import Grouper
from ledger.tracking.call import ID_PREFIX
from ledger.tracking.pieces import Piece, PieceKey, is_only_reasoning, key_of

FOLDED = 4


class Mirror:
    def __init__(self, session: str, stored: Iterable[Event] = ()) -> None:
        self.session = session
        self.log = MemoryLog(stored)
        self.view = build_view(self.log)
        self.about: Json = {}
        """What its `session` events say."""
        self.responses: dict[str, Event] = {}
        """For each response id, its last event."""
        self.answers: dict[int, int | None] = {}
        """For each result's seq, that of its call."""
        self.calls: dict[str, int] = {}
        """For each tool call's id, the seq of its latest call."""
        self.approvals: dict[str, Json] = {}
        """For each tool call since the latest response began, its latest approval event's data."""
        self.call_ends: dict[str, int] = {}
        """For each model call's id, the seq of its last event."""
        self.latest_call: Event | None = None
        """The last event that came from a model call."""
        self.left: list[int] = []
        """The seq before each compaction and rewind."""
        self.reshaped = 0
        """The seq after which the context has only grown."""
        self.since_compaction = 0
        """How many items were appended since the latest compaction."""
        self.folded: list[tuple[Event, dict[str, View]]] = []
        """The compactions that were added, with the views before and after, for whoever takes snapshots."""
        self.has_erased = False
        self.served: set[PieceKey] = set()
        """The encrypted summaries that the provider put in place of all before them."""
        self._grouper = Grouper()
        self._keys: dict[tuple[str, int], PieceKey] = {}
        self._made: dict[str, Piece] = {}
        """The latest piece made of each item in view, by its event's id."""
        self._holders: dict[PieceKey, Event | None] = {}
        self._waiting: dict[str, list[int]] = defaultdict(list)
        self._pieces: list[Piece] | None = None
        self.trailing_reasoning: list[Item] = []
        """The items after the last of `pieces`, which hold only reasoning."""
        for event in self.log.events:
            self._grouper.key(event)
            self._note(event)

    def add(self, id: str, type: str, data: Json, time: str | None = None, erased: bool = False) -> None:
        event = Event(self.session, self.log.last + 1, id, type, data, time, "", erased)
        self.log.append(event)
        response = self._grouper.key(event)
        self._note(event)
        if type in ITEM_TYPES:
            item = self.view.items[id] = Item(event, None, response)
            if self._pieces is not None:
                self._extend(self._pieces, self.trailing_reasoning, [item])
        elif type == "rewind":
            self.view = build_view(self.log)
        elif type == "compaction":
            before, self.view = self.view, fold(self.view.copy(), [event], self.log)
            self.folded = [*self.folded[-FOLDED:], (event, {"before": before, "after": self.view.copy()})]
        else:
            fold(self.view, [event], self.log)

    def has(self, id: str) -> bool:
        return bool(self.log.by_id([id]))

    def pieces(self) -> list[Piece]:
        """What the model sees now."""
        if self._pieces is None:
            self.trailing_reasoning = []
            self._pieces = self._extend([], self.trailing_reasoning, self.view.items.values())
        return list(self._pieces)

    def pieces_at(self, seq: int) -> list[Piece]:
        if seq >= self.reshaped:
            return [piece for piece in self.pieces() if piece.items[-1].event.seq <= seq]
        return self.pieces_in(build_view(self.log, seq))

    def pieces_in(self, view: View) -> list[Piece]:
        return self._extend([], [], view.items.values())

    def holder(self, key: PieceKey) -> Event | None:
        """The event that holds this, if there is just one."""
        return self._holders.get(key)

    def dropped(self, key: PieceKey) -> Item | None:
        """The event that held this and that a compaction dropped, if there is just one."""
        event = self.holder(key)
        if event is None or event.id in self.view.items:
            return None
        return Item(event, None, event.as_message.get("response_id") if event.from_model else None)

    def _extend(self, found: list[Piece], reasoning: list[Item], items: Iterable[Item]) -> list[Piece]:
        for item in items:
            made = self._made.get(item.event.id)
            if made and made.items[0] is item and len(made.items) == 1 and not reasoning:
                found.append(made)
                continue
            if item.hidden or (type := item.type) == "erased":
                continue
            data = _data(item) if type == "opaque" else item.data
            name = (item.ref, item.edit.seq if item.edit else 0)
            key = self._keys.get(name) or self._keys.setdefault(name, key_of(type, data))
            if is_only_reasoning(key, data):
                reasoning.append(item)
            else:
                found.append(Piece(key, data, item.response, items=(*reasoning, item)))
                self._made[item.event.id] = found[-1]
                reasoning.clear()
        return found

    def _note(self, event: Event) -> None:
        kind, seq = event.kind, event.seq
        self.has_erased |= event.erased
        if event.id.startswith(ID_PREFIX):
            self.call_ends[event.id.partition("~")[0]], self.latest_call = seq, event
        if kind in ITEM_TYPES:
            self._note_item(event)
        elif kind == "approval" and (call_id := event.as_approval.get("call_id")):
            self.approvals[call_id] = event.data
        elif kind == "session":
            self.about |= {name: value for name, value in event.data.items() if value is not None}
        elif event.type in ("compaction", "edit", "rewind") or (
            kind == "config" and "context_from" in event.data
        ):
            self.reshaped, self._pieces = seq, None
            if event.type in ("compaction", "rewind"):
                self.left.append(seq - 1)
            if event.type == "compaction":
                self.since_compaction = 0
                match event.data:
                    case {"trigger": "server", "context": [{"opaque": True} as summary]}:
                        self.served.add(key_of("opaque", summary))

    def _note_item(self, event: Event) -> None:
        key = self._keys[event.id, 0] = key_of(event.type, event.data)
        self._holders[key] = None if key in self._holders else event
        self.since_compaction += 1
        if event.type == "tool_call":
            self.calls[event.as_call["call_id"]] = event.seq
            self._waiting[event.as_call["call_id"]].append(event.seq)
        elif event.type == "tool_result":
            waiting = self._waiting[call_id := event.as_result["call_id"]]
            self.answers[event.seq] = waiting.pop() if waiting else self.calls.get(call_id)
        if event.from_model and (id := event.as_message.get("response_id")):
            self.approvals = self.approvals if id in self.responses else {}
            self.responses[id] = event


def _data(summary: Item) -> Json:
    """An opaque summary with its digest, which a view leaves out."""
    if summary.part is None or summary.event.erased:
        return summary.data
    entry: Json = summary.event.data["context"][summary.part]
    return entry
