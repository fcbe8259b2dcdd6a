"""Keep a session's context equal to the requests that its agent sends, and record the replies."""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from itertools import takewhile
from typing import NamedTuple

from ledger.codec import Json, canonical, dumps
from ledger.context.render import joined_count
from ledger.errors import BadInput
from ledger.events import Event
from ledger.formats.chat import Entry
from ledger.tracking.approvals import with_call_ids
from ledger.tracking.branches import Branches
from ledger.tracking.call import ModelCall
from ledger.tracking.change import ContextDiff, compare
from ledger.tracking.exact import is_rebuilt_exactly
from ledger.tracking.mirror import Mirror
from ledger.tracking.pieces import Piece, refs_of
from ledger.tracking.request import SentRequest
from ledger.tracking.resolve import resolved
from ledger.tracking.writer import Writer
from ledger.validation import Draft, validate

REFUSED = "part of a request or a reply, which the ledger refused"


class Compared(NamedTuple):
    """A request beside the context as it stands."""

    request: SentRequest
    joined: int
    old: list[Piece]
    change: ContextDiff


class Tracker:
    """One for each session. What it writes follows from the session's events and the call alone.

    So any replica, or an agent with a copy of the session, derives the same events with the same ids.
    """

    def __init__(self, session: str, stored: Iterable[Event] = ()) -> None:
        self.mirror = Mirror(session, stored)
        self.branches = Branches(self.mirror, self.record)
        self.open("", None)
        self._compared: tuple[SentRequest, int, Compared] | None = None

    def open(self, id: str, time: str | None) -> None:
        """Start on the events of a call."""
        self.drafts: list[Draft] = []
        self.refused: list[str] = []
        self._id, self._time, self._response_ids = id, time, 0

    def close(self) -> list[Draft]:
        """The call's events. There is always one, by whose id the call is known when it comes again."""
        if not self.drafts:
            self.record("other", {"model_call": "it added nothing to the session"})
        return self.drafts

    def compared(self, sent: SentRequest) -> Compared:
        """The latest answer is kept, since a span is compared to find its place and again to store it."""
        if not (self._compared and self._compared[0] is sent and self._compared[1] == self.mirror.log.last):
            request, joined = resolved(sent, self.mirror)
            old = self._held(request)
            self._compared = (
                sent,
                self.mirror.log.last,
                Compared(request, joined, old, compare(old, request.pieces)),
            )
        return self._compared[2]

    def apply(self, call: ModelCall) -> None:
        if call.request:
            request = self._begin(call.request)
            exact = call.exact and _keys(self._held(request)) == _keys(request.pieces)
        else:
            exact = self._return_to(call.answers) and call.exact
        for approval in with_call_ids(call.approvals, self.mirror) if call.approvals else ():
            self.record("approval", approval)
        if call.reply:
            self._finish(call, exact)
        if self.refused:
            self._also_missing([REFUSED])

    def record(self, type: str, data: Json) -> str:
        id = f"{self._id}~{len(self.drafts)}" if self.drafts else self._id
        event = {"session": self.mirror.session, "id": id, "type": type, "data": data}
        try:
            if type == "model_call":
                raise BadInput("type: a model call cannot hold another")
            self.drafts.append(validate(event)._replace(time=self._time))
        except BadInput as error:
            self.refused.append(str(error))
            return f"{self._id}~refused"
        self.mirror.add(id, type, {} if type == "other" else data, self._time)
        return id

    def _begin(self, sent: SentRequest) -> SentRequest:
        """Record what is new in a request, and return it whole."""
        request, joined, old, change = self.compared(sent)
        self._compared = None
        if self._hide_expired(old, request.pieces):
            change = compare(old := self._held(request), request.pieces)
        for go_back in (self.branches.come_back, self.branches.undo):
            if not change.keeps_end(old) and go_back(old, request.pieces):
                change = compare(old := self._held(request), request.pieces)
        reply = list(takewhile(lambda piece: piece.from_model, change.tail))
        if reply and old and self.mirror.view.config and change.only_adds:
            # It answered the request before this one, so it goes under that one's prompt, tools and model.
            self._configure({"missing": request.missing})
            self._write(replace(change, tail=reply), joined)
            change = replace(change, tail=change.tail[len(reply) :])
        self._configure(request.config | {"missing": request.missing})
        self._write(change, joined)
        if joined != joined_count(self.mirror.view):  # The same messages, but grouped otherwise.
            self._also_missing(["how the first user messages were grouped"])
        return request

    def _write(self, change: ContextDiff, joined: int) -> None:
        writer = Writer(change, self.mirror, self.record, self._new_response_id)
        if writer.compacts:
            self.branches.leave(self.mirror.pieces())
        writer.write(joined)

    def _hide_expired(self, old: list[Piece], asked: list[Piece]) -> bool:
        """Hide the messages that `clear_at` has ended, which is no forgetting."""
        expired = [piece for piece in old if "clear_at" in piece.data and piece.expires]
        if expired and old[-1] is expired[-1] and _keys(asked[-1:]) == _keys(old[-1:]):
            expired.pop()  # The same request again.
        if expired:
            self.record("edit", {"targets": refs_of(expired)})
        return bool(expired)

    def _return_to(self, call: str | None) -> bool:
        """Go back to a call's request, if another call came after it. False if the context is not that."""
        mirror = self.mirror
        if (seq := mirror.call_ends.get(call or "")) is None:
            return False
        while seq < mirror.log.last and mirror.log.events[seq].as_message.get("restates"):
            seq += 1
        if mirror.latest_call and mirror.latest_call.seq > seq:
            self.branches.rewind(seq)
            return True
        return mirror.reshaped <= seq and all(piece.items[-1].seq <= seq for piece in mirror.pieces()[-1:])

    def _finish(self, call: ModelCall, exact: bool) -> None:
        if call.missing:
            self._also_missing(call.missing)
        first: Json = {"trace_id": call.span.trace_id, "span_id": call.span.span_id} if call.span else {}
        if exact and call.reply[0].type != "compaction":
            first |= self._exact_mark(call.restatements)
        marks = {"response_id": self._response_id(call.reply)}
        for type, data in call.reply:
            if type in ("message", "tool_call"):
                data, first = data | marks | first, {}
            self.record(type, data)

    def _held(self, request: SentRequest) -> list[Piece]:
        guarded = request.guarded and request.follows is None  # A provider keeps restatements with the rest.
        pieces = self.mirror.pieces()
        return [piece for piece in pieces if not piece.restates] if guarded else pieces

    def _also_missing(self, lacks: list[str]) -> None:
        self._configure({"missing": sorted({*(self.mirror.view.setting("missing") or ()), *lacks})})

    def _configure(self, config: Json) -> None:
        held = self.mirror.view.setting
        if changed := {name: v for name, v in config.items() if _differ(v or None, held(name) or None)}:
            self.record("config", changed)

    def _exact_mark(self, restatements: int | None) -> Json:
        if restatements is not None and restatements != sum(piece.restates for piece in self.mirror.pieces()):
            return {}
        return {"exact": True} if is_rebuilt_exactly(self.mirror) else {}

    def _response_id(self, reply: list[Entry]) -> str:
        """Some servers give every reply the same id, which would join them into one response."""
        id = next(filter(None, (entry.as_message.get("response_id") for entry in reply)), None)
        return id if isinstance(id, str) and id not in self.mirror.responses else self._new_response_id()

    def _new_response_id(self) -> str:
        self._response_ids += 1
        return "r-" + sha256(f"{self._id} {self._response_ids}".encode()).hexdigest()[:12]


def _keys(pieces: list[Piece]) -> list[object]:
    return [piece.key for piece in pieces]


def _differ(one: object, other: object) -> bool:
    return one is not other and dumps(one) != dumps(other) and canonical(one) != canonical(other)
