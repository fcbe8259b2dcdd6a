"""Keep a session's context equal to the requests that its agent sends, and record the replies."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ledger.codec import Json, canonical
from ledger.context import build_view, render
from ledger.errors import LedgerError
from ledger.events import Event
from ledger.forks import fork_safe_lock
from ledger.formats.chat import Entry
from ledger.formats.reply import ProviderReply
from ledger.wrap.branches import Branches
from ledger.wrap.change import compare
from ledger.wrap.mirror import Mirror
from ledger.wrap.pieces import Piece, PieceKey
from ledger.wrap.recent import RecentEvents
from ledger.wrap.request import SentRequest, read_messages
from ledger.wrap.writer import Record, Writer, new_response_id

logger = logging.getLogger("turnledger")

EARLIER_TURNS = "the turns that the provider stores, from before recording began"


@dataclass
class Exchange:
    """A request that waits for its reply."""

    request: SentRequest
    number: int
    """It is out of date once another request or reply has been recorded."""


class Tracker:
    """One for each recorder. Callers hold `lock` across steps that belong together."""

    def __init__(
        self, session: str, stored: list[Event] | None, recent: RecentEvents, record: Record
    ) -> None:
        self.session, self.record = session, record
        self.lock = fork_safe_lock()
        self.mirror = Mirror(session, stored or (), recent)
        self.streams: dict[object, Callable[[], None]] = {}
        """For each task or thread that is reading a reply, how to record what it has got so far."""
        self._branches = Branches(self.mirror, record)
        self._history_unknown = stored is None
        self._lost_track = not recent.whole and stored is None
        self._number = 0
        self._served: set[PieceKey] = set()

    @contextmanager
    def quietly(self, what: str) -> Iterator[None]:
        """A failure to record never reaches the agent."""
        try:
            with self.lock:
                yield
        except Exception as error:
            known = isinstance(error, LedgerError)
            logger.warning(
                "session %r: %s was not recorded: %s", self.session, what, error, exc_info=not known
            )

    def begin(self, request: SentRequest, *, guarded: bool = False) -> Exchange:
        """Record what is new in a request. If it is `guarded`, earlier restatements stay in the context."""
        self.mirror.catch_up()
        guarded &= request.follows is None  # The server keeps a restatement along with the rest.
        is_whole, request = request.follows is None, self._resolved(request)
        if self._lost_track:  # Its own copy has a hole, so the request is recorded whole.
            self._lost_track = False
            self._branches.rewind(0)
        old = self._held(guarded)
        change = compare(old, request.pieces)
        for go_back in (self._branches.come_back, self._branches.undo):
            if (change.dropped or change.reshapes or change.edits) and go_back(old, request.pieces):
                old = self._held(guarded)
                change = compare(old, request.pieces)
        config = request.config | {"missing": request.missing}
        if self._history_unknown and is_whole and not self.mirror.view.setting("context_from"):
            self._start_new_context(config)
        self._configure(config)
        writer = Writer(change, self.mirror, self.record)
        if writer.compacts:
            self._branches.leave(old)
        writer.write()
        self.mirror.catch_up()
        self._number += 1
        return Exchange(request, self._number)

    def finish(self, exchange: Exchange, reply: ProviderReply) -> None:
        request = exchange.request
        if exchange.number != self._number:  # Another call overtook this one.
            self.begin(request)
        self._number += 1
        self.mirror.catch_up()
        self._configure({"missing": sorted({*request.missing, *reply.missing})})
        entries = reply.entries or [Entry("message", {"role": "assistant", "content": ""})]
        if entries[-1].type == "compaction":
            # The client has yet to choose what it keeps beside this summary. Its next request will show that.
            self.record("other", {"pending_compaction": entries[-1].data, "usage": reply.usage})
            return
        first: Json = {
            "usage": reply.usage,
            "status": reply.status,
            "alternatives": reply.alternatives or None,
        }
        if request.exact and entries[0].type != "compaction":
            first |= self._exact_mark(request)
        marks = {"response_id": self._unique_id(reply.id)}
        for type, data in entries:
            if type in ("message", "tool_call"):
                self.record(type, data | marks | {name: v for name, v in first.items() if v is not None})
                first = {}
            else:
                self.record(type, data)
            if type == "compaction" and "context" in data:
                self._served.add(PieceKey("opaque", "", data["context"][0]["digest"]))
        self.mirror.catch_up()

    def fail(self, error: BaseException) -> None:
        """Record that a call failed. The error's text is left out, since providers quote keys in it."""
        status = getattr(error, "status_code", None)
        self.record("other", {"model_error": type(error).__name__} | ({"status": status} if status else {}))

    def end_stream(self, reader: object) -> None:
        if end := self.streams.get(reader):
            end()

    def close(self) -> None:
        for reader in list(self.streams):
            self.end_stream(reader)

    def _held(self, guarded: bool) -> list[Piece]:
        return [piece for piece in self.mirror.pieces() if not (guarded and piece.restates)]

    def _resolved(self, request: SentRequest) -> SentRequest:
        """The request as the model will see it, with what the server adds or ignores."""
        pieces, missing, config = request.pieces, request.missing, request.config
        if request.follows is not None:
            earlier = self._through(request.follows)
            missing = missing if earlier is not None else [*missing, EARLIER_TURNS]
            inherited = self.mirror.view.setting("missing") or ()
            missing = sorted({*missing, *(inherited if earlier else ())})
            pieces = [*(earlier or ()), *pieces]
        served = [at for at, piece in enumerate(pieces) if piece.key in self._served]
        pieces = pieces[max(served, default=0) :]
        first = next(iter(self.mirror.view.items.values()), None)
        if first and config.get("system") and first.data == {"role": "system", "content": config["system"]}:
            # It was recorded by hand as a message, so it stays one.
            pieces, config = [*self.mirror.pieces()[:1], *pieces], config | {"system": None}
        return replace(request, pieces=pieces, missing=missing, config=config, follows=None)

    def _through(self, response_id: str) -> list[Piece] | None:
        """The context up to the end of a response, or of the latest one."""
        mirror = self.mirror
        if response_id and response_id not in mirror.responses:
            return None
        event = mirror.responses.get(response_id)
        seq = event.seq if event else mirror.log.last
        in_view = event is None or event.id in mirror.view.items
        pieces = mirror.pieces(None if in_view else build_view(mirror.log, seq))
        while pieces and not (pieces[-1].from_model and pieces[-1].items[-1].seq <= seq):
            pieces.pop()
        return pieces

    def _start_new_context(self, config: Json) -> None:
        """The request takes the place of whatever the ledger holds and this process cannot read."""
        id, own = os.urandom(12).hex(), self.mirror.log.events
        self.record("config", config | {"context_from": own[0].id if own else id}, id=id)
        self.mirror.catch_up()

    def _configure(self, config: Json) -> None:
        view = self.mirror.view
        changed = {
            name: value
            for name, value in config.items()
            if canonical(value or None) != canonical(view.setting(name) or None)
        }
        if changed:
            self.record("config", changed)
            self.mirror.catch_up()

    def _exact_mark(self, request: SentRequest) -> Json:
        """A response is `exact` only if the context, as the ledger will rebuild it, reads as the request."""
        context = render(self.mirror.view)
        rebuilt = read_messages(context.messages, lift_system=bool(self.mirror.view.setting("system")))
        same = [piece.key for piece in rebuilt.pieces] == [piece.key for piece in request.pieces]
        return {"exact": True, "messages": len(context.messages)} if same and not context.missing else {}

    def _unique_id(self, id: str | None) -> str:
        """Some servers give every reply the same id, which would join them into one response."""
        return str(id) if id and id not in self.mirror.responses else new_response_id()
