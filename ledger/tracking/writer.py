"""Record a change as events: a compaction with references to what was kept, edits, and what is new."""

from collections.abc import Callable, Hashable

from ledger.codec import Json
from ledger.context import Item
from ledger.tracking.change import ContextDiff, Match
from ledger.tracking.mirror import Mirror
from ledger.tracking.pieces import Piece, refs_of

Record = Callable[[str, Json], str]
"""Takes an event's type and data, and returns its id."""

# A compaction lists all that it keeps, so one for every call of a wide sliding window would outgrow the
# conversation. Past this allowance the dropped messages are hidden, until enough has been appended.
FREE_REFERENCES = 16
REFERENCES_PER_ITEM = 4


class Writer:
    """For one change."""

    def __init__(
        self, change: ContextDiff, mirror: Mirror, record: Record, new_id: Callable[[], str]
    ) -> None:
        self._change, self._mirror, self._record, self._new_id = change, mirror, record, new_id
        pieces = [*(piece for piece, _ in change.head), *change.tail]
        self._with_calls = {piece.response for piece in pieces if piece.type == "tool_call"}
        self._restored: set[str] = set()
        self._response_ids: dict[Hashable, str | None] = {
            piece.response: held.response if isinstance(held.response, str) else None
            for piece, held in change.head
            if held and held.response is not None
        }

    @property
    def compacts(self) -> bool:
        change = self._change
        allowance = FREE_REFERENCES + REFERENCES_PER_ITEM * self._mirror.since_compaction
        return change.reshapes or (not change.incidental and len(change.head) <= allowance)

    def write(self, joined: int = 0) -> None:
        change = self._change
        if self.compacts:
            self._record("compaction", _shortest(self._context()) | ({"joined": joined} if joined else {}))
        elif change.dropped:
            self._record("edit", {"targets": refs_of(change.dropped)})
        self._edit()
        for piece in change.tail:
            self._append(piece)

    def _edit(self) -> None:
        alike: dict[str, Json] = {}  # One edit clears any number of results.
        for piece, held in self._change.edits:
            content = piece.as_call["arguments"] if piece.type == "tool_call" else piece.as_result["content"]
            alike.setdefault(piece.key.content, {"targets": [], "content": content})["targets"].append(
                held.ref
            )
        for edit in alike.values():
            self._record("edit", edit)

    def _context(self) -> list[Json]:
        context: list[Json] = []
        for step in _steps(self._change.head):
            if step[0][0].response in self._with_calls:
                context += ({"ref": ref} for ref in self._exchange(step))
                continue
            for piece, held in step:
                refs = [item.ref for item in self._items(piece, held)]
                if not refs and piece.type == "tool_result":
                    refs = [self._append(piece)]
                context += [{"ref": ref} for ref in refs] or [piece.data]
        return context

    def _exchange(self, step: list[Match]) -> list[str]:
        """References to a response with calls, and to its results.

        A context joins these by response id and by order of arrival. So where the events at hand belong to
        different responses, as they can when call ids repeat, the whole is recorded again.
        """
        found = [(piece, self._items(piece, held)) for piece, held in step]
        said = [items for piece, items in found if piece.from_model]
        results = [(piece, items) for piece, items in found if not piece.from_model]
        calls = {items[-1].seq for items in said if items}
        kept: list[Item] = []
        for _, items in results:
            if not items or self._mirror.answers.get(items[-1].seq) not in calls:
                break
            if kept and items[-1].seq < kept[-1].seq:
                break
            kept.append(items[-1])
        added = [piece for piece, _ in results[len(kept) :]]
        sources = {items[-1].response if items else None for items in said}
        overtaken = any(self._mirror.calls.get(piece.key.owner) not in calls for piece in added)
        if len(sources) > 1 or None in sources or overtaken:
            self._response_ids[step[0][0].response] = self._new_id()
            return [self._append(piece, status="synthetic") for piece, _ in step]
        return [item.ref for items in (*said, kept) for item in items] + [*map(self._append, added)]

    def _items(self, piece: Piece, held: Piece | None) -> tuple[Item, ...]:
        """The events that already hold a piece. Each is given out once."""
        if held:
            return held.items
        item = self._mirror.dropped(piece.key)
        if item is None or item.ref in self._restored:
            return ()
        self._restored.add(item.ref)
        return (item,)

    def _append(self, piece: Piece, **of_response: str) -> str:
        marks = of_response if piece.from_model else {}
        if piece.from_model and piece.response not in self._response_ids:
            self._response_ids[piece.response] = self._new_id()
        if piece.from_model and (id := self._response_ids[piece.response]):
            marks["response_id"] = id
        for type, data in piece.unread:
            self._record(type, data | marks if type == "message" else data)
        if piece.type == "tool_result" and self._mirror.approvals.get(piece.key.owner, {}).get("stopped"):
            return self._record(piece.type, piece.data | {"is_error": True})
        return self._record(piece.type, piece.data | marks)


def _steps(head: list[Match]) -> list[list[Match]]:
    """Each response with its results, and each other message alone."""
    steps: list[list[Match]] = []
    for piece, held in head:
        same_response = steps and piece.from_model and piece.response == steps[-1][0][0].response
        if not (same_response or (steps and piece.type == "tool_result")):
            steps.append([])
        steps[-1].append((piece, held))
    return steps


def _shortest(context: list[Json]) -> Json:
    first = context[0] if context else {}
    summarised = first.get("role") == "user" and isinstance(first["content"], str)
    rest = context[summarised:]
    if not all(entry.keys() == {"ref"} for entry in rest):
        return {"context": context}
    return ({"summary": first["content"]} if summarised else {}) | {"keep": [entry["ref"] for entry in rest]}
