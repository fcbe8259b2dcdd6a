"""The unit in which a request is compared with a context: one message, call or result."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ledger.codec import Json, canonical
from ledger.context import Item
from ledger.events import TypedData, is_parts
from ledger.formats.chat import Entry


class PieceKey(NamedTuple):
    """Equal for two pieces that the model would read alike."""

    type: str
    owner: str
    """A message's role, or the id of a call."""
    content: str


@dataclass(slots=True)
class Piece(TypedData):
    key: PieceKey
    data: Json
    response: Hashable = None
    """Shared by the pieces of one response."""
    index: int | None = None
    """In a request: the place of its message in the caller's list."""
    summary: bool = False
    """In a request: whether it is known to stand for earlier messages."""
    unread: tuple[Entry, ...] = ()
    """In a request: what came just before it and is no part of a context, such as reasoning."""
    items: tuple[Item, ...] = ()
    """In a context: its item, after those that hold only its reasoning."""

    @property
    def type(self) -> str:
        return self.key.type

    @property
    def ref(self) -> str:
        return self.items[-1].ref

    @property
    def from_model(self) -> bool:
        type, owner, _ = self.key
        return type == "tool_call" or (owner == "assistant" and type == "message")

    @property
    def from_user(self) -> bool:
        return self.key[:2] == ("message", "user")

    @property
    def expires(self) -> bool:
        """Whether the model sees it only until the next user message."""
        return self.as_message.get("clear_at") == "next_user_message"

    @property
    def restates(self) -> bool:
        """Whether the guard added it."""
        return bool(self.as_message.get("restates"))


def key_of(type: str, data: Json) -> PieceKey:
    match type:
        case "message":
            return PieceKey(type, data["role"], _readable(data["content"]))
        case "tool_call":
            return PieceKey(type, f"{data['call_id']} {data['name']}", canonical(data["arguments"]))
        case "tool_result":
            return PieceKey(type, data["call_id"], _readable(data["content"]))
    return PieceKey("opaque", "", str(data.get("digest")))


def is_only_reasoning(key: PieceKey, data: Json) -> bool:
    """Whether a message holds reasoning and nothing else. Clients are free to send that back or not."""
    return key == ("message", "assistant", "") and bool(data["content"])


def refs_of(pieces: Iterable[Piece]) -> list[str]:
    return [item.ref for piece in pieces for item in piece.items]


def _readable(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if is_parts(content):
        parts = [part for part in content if part["type"] != "reasoning"]
        if not parts:
            return ""
        if len(parts) == 1 and isinstance(parts[0].get("text"), str):
            return str(parts[0]["text"])
        content = [{name: value for name, value in part.items() if value is not None} for part in parts]
    return "\0" + canonical(content)
