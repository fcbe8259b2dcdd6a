"""Send an agent's model calls to the ledger, which works out what is new in each. Nothing here waits."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Protocol

from ledger.codec import Json
from ledger.errors import LedgerError
from ledger.forks import fork_safe_lock
from ledger.formats.chat import Entry
from ledger.formats.reply import ProviderReply
from ledger.tracking.call import ID_PREFIX, ModelCall, reply_entries
from ledger.tracking.request import SentRequest

logger = logging.getLogger("turnledger")


class Sink(Protocol):
    session: str

    @property
    def dropped(self) -> int: ...

    def record(self, type: str, data: Json, *, id: str | None = None) -> str: ...


@dataclass
class Exchange:
    """A request that waits for its reply."""

    id: str
    request: SentRequest
    restatements: int | None = None
    unsent: SentRequest | None = None
    """A retry adds nothing until it is answered, so it goes with its reply."""


@dataclass
class _Latest:
    """The latest whole request."""

    id: str
    request: SentRequest
    dropped: int
    """How many events had been dropped before it. After another, the ledger may not have it."""
    answered: bool = False


class CallSender:
    """One for each recorder. Callers hold `lock` across steps that belong together."""

    def __init__(self, recorder: Sink) -> None:
        self.session, self.record = recorder.session, recorder.record
        self.lock = fork_safe_lock()
        self.streams: dict[object, Callable[[], None]] = {}
        """For each task or thread that is reading a reply, how to record what it has got so far."""
        self._recorder = recorder
        self._latest: _Latest | None = None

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

    def begin(self, request: SentRequest) -> Exchange:
        """Of a request that extends the one before, only the new part is sent."""
        latest, dropped, sent = self._latest, self._recorder.dropped, request
        if latest and request.follows is None and dropped == latest.dropped:
            shared = len(latest.request.pieces)
            if [each.key for each in request.pieces[:shared]] == [each.key for each in latest.request.pieces]:
                sent = replace(request, pieces=request.pieces[shared:], extends=latest.id)
                if not latest.answered and replace(latest.request, pieces=[], extends=latest.id) == sent:
                    return Exchange(latest.id, request, unsent=sent)
        id = self._send(ModelCall(sent))
        self._latest = _Latest(id, request, dropped) if request.follows is None else None
        return Exchange(id, request)

    def finish(self, exchange: Exchange, reply: ProviderReply) -> None:
        if self._latest:
            self._latest.answered = True
        exact, restatements = exchange.request.exact, exchange.restatements
        self._send(
            ModelCall(exchange.unsent, reply_entries(reply), exchange.id, exact, restatements, reply.missing)
        )

    def approve(self, approvals: list[Json]) -> None:
        """Record approvals without knowing the ids of their calls."""
        if approvals:
            self._send(ModelCall(approvals=[Entry("approval", each) for each in approvals]))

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

    def _send(self, call: ModelCall) -> str:
        return self.record("model_call", call.to_data(), id=ID_PREFIX + os.urandom(8).hex())
