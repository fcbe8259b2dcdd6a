"""A stored event, and how to read the parts that every event type shares."""

import re
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from ledger.codec import Json, dumps

if TYPE_CHECKING:  # A recorder starts sooner without it.
    from ledger import schema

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

CALL_PARTS = ("tool_use", "tool_call", "function_call")

MAX_EVENT_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 100
MAX_BATCH_EVENTS = 100_000

_PREAMBLE = re.compile(r"\s*<(ide_\w+|system-reminder|user-prompt-submit-hook|environment_context)>")


class TypedData:
    """Other names for `data`, each with the type of one kind of event: `call.as_call["name"]`.

    They are the very same attribute, so they cost nothing, and check nothing at run time.
    """

    __slots__ = ()
    as_session: "schema.SessionData"
    as_config: "schema.ConfigData"
    as_message: "schema.MessageData"
    as_call: "schema.ToolCallData"
    as_result: "schema.ToolResultData"
    as_approval: "schema.ApprovalData"
    as_constraint: "schema.ConstraintData"
    as_decision: "schema.DecisionData"
    as_compaction: "schema.CompactionData"
    as_edit: "schema.EditData"
    as_rewind: "schema.RewindData"

    def __init_subclass__(cls) -> None:
        for name in TypedData.__annotations__:
            setattr(cls, name, getattr(cls, "data", None))


class _Event(NamedTuple):
    session: str
    seq: int
    id: str
    type: str
    data: Json
    """As it was sent, so an optional field may be absent or null. Empty once erased."""
    time: str | None = None
    received: str = ""
    erased: bool = False


class Event(_Event, TypedData):
    __slots__ = ()

    @property
    def kind(self) -> str:
        """The type to act on: an erased event has no fields left, and so no effect."""
        return "erased" if self.erased else self.type

    @property
    def body(self) -> Any:
        """A call's arguments, or the content of a message, a result or an edit."""
        return self.as_call.get("arguments") if self.type == "tool_call" else self.as_message.get("content")

    @property
    def refers_to(self) -> str | None:
        """The id of the event that a rewind goes back to, or that stated a constraint."""
        if self.type == "rewind":
            return self.as_rewind.get("to")
        return self.as_constraint.get("source") if self.type == "constraint" else None

    @property
    def from_human(self) -> bool:
        """Whether a person typed this message. Each such message starts a turn."""
        return (
            self.type == "message"
            and self.as_message.get("role") == "user"
            and self.as_message.get("origin") != "runtime"
        )

    @property
    def from_model(self) -> bool:
        """Whether this event is part of a response."""
        if self.type == "message":
            return self.as_message.get("role") == "assistant"
        return self.kind == "tool_call"


def text_of(content: Any) -> str:
    """The readable text of a message or a result, without reasoning or images."""
    if content is None or isinstance(content, str):
        return content or ""
    if is_parts(content):
        texts = (part.get(part["type"]) for part in content if part["type"] in ("text", "refusal"))
        return "\n".join(text for text in texts if isinstance(text, str))
    return dumps(content).decode()


def holds_calls(message: Json) -> bool:
    """Whether a message has its tool calls inside it, as providers send them."""
    if message["role"] != "assistant":
        return False
    if message.get("tool_calls") or message.get("function_call"):
        return True
    parts = message["content"]
    return isinstance(parts, list) and any(isinstance(p, dict) and p.get("type") in CALL_PARTS for p in parts)


def is_parts(content: Any) -> bool:
    """Whether content is a list of OpenAI parts. A tool may also return any other JSON."""
    if not isinstance(content, list):
        return False
    for part in content:  # noqa: SIM110 (a generator takes twice as long, and every message passes here)
        if not (isinstance(part, dict) and isinstance(part.get("type"), str)):
            return False
    return True


def without_preamble(text: str) -> str:
    """A prompt without the tagged blocks that an editor or a runtime put before the person's words."""
    start = 0
    while (tag := _PREAMBLE.match(text, start)) and (end := text.find(closing := f"</{tag[1]}>", start)) >= 0:
        start = end + len(closing)
    return text[start:].lstrip()
