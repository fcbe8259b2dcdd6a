"""A model call, or one half of it, and the `model_call` event in which it travels."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.formats.chat import Entry
from ledger.formats.reply import ProviderReply
from ledger.tracking.pieces import Piece, key_of
from ledger.tracking.request import SentRequest

ID_PREFIX = "mc-"
"""A call's first event has the call's id, and each further one that id with `~1`, `~2`…"""
_FLAGS = ("exact", "follows", "extends", "guarded", "truncated", "unless_configured")


class SpanIds(NamedTuple):
    trace_id: str
    span_id: str
    parent_id: str = ""

    def event_id(self, span_id: str) -> str:
        """For a span of this trace. A span id alone need not be unique across traces."""
        return ID_PREFIX + sha256(f"{self.trace_id}{span_id}".encode()).hexdigest()[:16]


@dataclass
class ModelCall:
    request: SentRequest | None = None
    reply: list[Entry] = field(default_factory=list)
    answers: str | None = None
    """Without `request`: the id of the call that brought it."""
    exact: bool = False
    """Whether the response may be marked `exact`, if the context reads as the request."""
    restatements: int | None = None
    """How many restatements the guard put into the request."""
    missing: list[str] = field(default_factory=list)
    """What the reply shows the context to lack."""
    span: SpanIds | None = None
    about: Json = field(default_factory=dict)
    """A span's `agent` and `labels`."""
    approvals: list[Entry] = field(default_factory=list)
    """Approval events whose sender does not know their `call_id`. The tracker finds it."""

    def to_data(self) -> Json:
        """All text is in `{type, data}` objects, so that redaction treats each as the event it will be."""
        data: Json = {name: getattr(self, name) for name in ("answers", "exact", "restatements", "missing")}
        data |= {"span": self.span and [*self.span], "reply": [each._asdict() for each in self.reply]}
        data["approvals"] = [each._asdict() for each in self.approvals]
        data["about"] = Entry("session", self.about)._asdict() if self.about else None
        if request := self.request:
            data["request"] = {name: getattr(request, name) for name in (*_FLAGS, "missing")} | {
                "config": Entry("config", request.config)._asdict(),
                "items": [_item(piece) for piece in request.pieces],
            }
        return {name: value for name, value in data.items() if value or name == "restatements"}

    @classmethod
    def from_data(cls, data: Json) -> "ModelCall":
        try:
            return cls(
                _request(data["request"]) if data.get("request") else None,
                [_entry(each) for each in data.get("reply") or ()],
                data.get("answers"),
                bool(data.get("exact")),
                data.get("restatements"),
                data.get("missing") or [],
                SpanIds(*data["span"]) if data.get("span") else None,
                _entry(data["about"]).data if data.get("about") else {},
                [_entry(each) for each in data.get("approvals") or ()],
            )
        except (AttributeError, LookupError, TypeError):
            raise BadInput("data: not a model call as `Recorder.wrap` writes it") from None


def reply_entries(reply: ProviderReply) -> list[Entry]:
    """A reply's events. The first of its response has the provider's id for it, the usage and the status."""
    entries = reply.entries or [Entry("message", {"role": "assistant", "content": ""})]
    if entries[-1].type == "compaction":
        # The client has yet to choose what it keeps beside this summary. Its next request will show that.
        return [Entry("other", {"pending_compaction": entries[-1].data, "usage": reply.usage})]
    marks = {
        "response_id": str(reply.id or "") or None,
        "usage": reply.usage,
        "status": reply.status,
        "alternatives": reply.alternatives or None,
    }
    given = {name: value for name, value in marks.items() if value is not None}
    first = next((each for each in entries if each.type in ("message", "tool_call")), None)
    return [Entry(each.type, each.data | given) if each is first else each for each in entries]


def _item(piece: Piece) -> Json:
    item: Json = {"type": piece.type, "data": piece.data}
    marks = {"summary": piece.summary, "after": [each._asdict() for each in piece.unread]}
    return (
        item
        | {name: v for name, v in marks.items() if v}
        | ({"response": piece.response} if piece.from_model else {})
    )


def _request(data: Json) -> SentRequest:
    pieces = [
        Piece(
            key_of(item["type"], item["data"]),
            item["data"],
            item.get("response"),
            summary=bool(item.get("summary")),
            unread=tuple(map(_entry, item.get("after", ()))),
        )
        for item in data["items"]
    ]
    flags = {name: data[name] for name in _FLAGS if name in data}
    return SentRequest(pieces, _entry(data["config"]).data, list(data.get("missing", ())), **flags)


def _entry(event: Json) -> Entry:
    return Entry(event["type"], {**event["data"]})
