"""Record a change as events: a compaction with references to what was kept, edits, and what is new."""

import os
from collections.abc import Callable, Hashable

from ledger.codec import Json
from ledger.wrap.change import Change
from ledger.wrap.mirror import Mirror
from ledger.wrap.pieces import Piece, refs_of

Record = Callable[[str, Json], str]

# A compaction lists all that it keeps, so one for every call of a wide sliding window would outgrow the
# conversation. Past this allowance the dropped messages are hidden, until enough has been appended.
FREE_REFERENCES = 16
REFERENCES_PER_ITEM = 4


class Writer:
    """For one change."""

    def __init__(self, change: Change, mirror: Mirror, record: Record) -> None:
        self._change, self._mirror, self._record = change, mirror, record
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

    def write(self) -> None:
        change = self._change
        if self.compacts:
            self._record("compaction", _shortest(self._context()))
        elif change.dropped:
            self._record("edit", {"targets": refs_of(change.dropped)})
        self._edit()
        for piece in change.tail:
            self._append(piece)

    def _edit(self) -> None:
        alike: dict[str, Json] = {}  # One edit clears any number of results.
        for piece, held in self._change.edits:
            content = piece.data["arguments" if piece.type == "tool_call" else "content"]
            alike.setdefault(piece.key.content, {"targets": [], "content": content})["targets"].append(
                held.ref
            )
        for edit in alike.values():
            self._record("edit", edit)

    def _context(self) -> list[Json]:
        change = self._change
        pieces = [*(piece for piece, _ in change.head), *change.tail]
        with_calls = {piece.response for piece in pieces if piece.type == "tool_call"}
        context: list[Json] = []
        used: set[str] = set()
        copied: set[str] = set()  # A result must come after its call, so it is copied along with it.
        for piece, held in change.head:
            earlier = self._mirror.dropped_ref(piece.key)
            if piece.type == "tool_result" and piece.data["call_id"] in copied:
                copied.remove(piece.data["call_id"])
                refs = [self._append(piece)]
            elif held:
                refs = refs_of([held])
            elif earlier and earlier not in used:
                refs = [earlier]
            elif piece.type == "opaque" or (piece.type == "message" and piece.response not in with_calls):
                context.append(piece.data)
                continue
            else:
                refs = [self._append(piece)]
                if piece.type == "tool_call":
                    copied.add(piece.data["call_id"])
            used.update(refs)
            context += ({"ref": ref} for ref in refs)
        return context

    def _append(self, piece: Piece) -> str:
        marks = {}
        if piece.from_model and (id := self._response_ids.setdefault(piece.response, new_response_id())):
            marks["response_id"] = id
        for type, data in piece.unread:
            self._record(type, data | marks if type == "message" else data)
        return self._record(piece.type, piece.data | marks)


def new_response_id() -> str:
    return f"r-{os.urandom(6).hex()}"


def _shortest(context: list[Json]) -> Json:
    first = context[0] if context else {}
    summarised = first.get("role") == "user" and isinstance(first["content"], str)
    rest = context[summarised:]
    if not all(entry.keys() == {"ref"} for entry in rest):
        return {"context": context}
    return ({"summary": first["content"]} if summarised else {}) | {"keep": [entry["ref"] for entry in rest]}
