"""A stored event, and how to read the parts that every event type shares."""

from typing import Any, Literal, NamedTuple, get_args

from ledger.codec import Json, dumps

EventType = Literal[
    "session",
    "config",
    "message",
    "tool_call",
    "tool_result",
    "approval",
    "constraint",
    "decision",
    "compaction",
    "edit",
    "rewind",
    "other",
]
EVENT_TYPES: tuple[str, ...] = get_args(EventType)

MAX_EVENT_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 100
MAX_BATCH_EVENTS = 100_000


class Event(NamedTuple):
    session: str
    seq: int
    id: str
    type: str
    data: Json
    """As it was sent, so an optional field may be absent or null. Empty once erased."""
    time: str | None = None
    received: str = ""
    erased: bool = False

    @property
    def kind(self) -> str:
        """The type to act on: an erased event has no fields left, and so no effect."""
        return "erased" if self.erased else self.type

    @property
    def from_human(self) -> bool:
        """Whether a person typed this message. Each such message starts a turn."""
        return (
            self.type == "message"
            and self.data.get("role") == "user"
            and self.data.get("origin") != "runtime"
        )

    @property
    def from_model(self) -> bool:
        """Whether this event is part of a response."""
        if self.type == "message":
            return self.data.get("role") == "assistant"
        return self.kind == "tool_call"


def text_of(content: Any) -> str:
    """The readable text of a message or a result, without reasoning or images."""
    if content is None or isinstance(content, str):
        return content or ""
    if is_parts(content):
        texts = (part.get(part["type"]) for part in content if part["type"] in ("text", "refusal"))
        return "\n".join(text for text in texts if isinstance(text, str))
    return dumps(content).decode()


def is_parts(content: Any) -> bool:
    """Whether content is a list of OpenAI parts. A tool may also return any other JSON."""
    if not isinstance(content, list):
        return False
    for part in content:  # noqa: SIM110 (a generator takes twice as long, and every message passes here)
        if not (isinstance(part, dict) and isinstance(part.get("type"), str)):
            return False
    return True
