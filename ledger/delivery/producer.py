"""Number and encode one session's events, in the agent's own thread."""

import os
import re
import threading
import weakref
from datetime import UTC, datetime
from typing import Any, Unpack

import orjson

from ledger.codec import dumps, trimmed
from ledger.delivery.outbox import outbox_for
from ledger.destination import DeliveryOptions, Destination
from ledger.encoding import as_json, encode
from ledger.errors import BadInput, TooLarge, Unavailable
from ledger.events import MAX_EVENT_BYTES
from ledger.redaction import Redactor
from ledger.stream.names import shard_of

_SESSION = re.compile(r"(?!\.\.?\Z)[^/\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,200}")


class Producer:
    def __init__(self, url: str, session: str, **options: Unpack[DeliveryOptions]) -> None:
        if not isinstance(session, str) or not _SESSION.fullmatch(session):
            raise BadInput(
                "session: use 1 to 200 characters without '/' or control characters, not '.' or '..'"
            )
        self._session = session
        self._shard = shard_of(session)
        redact = options.get("redact")
        self._redactor = Redactor() if redact is True else redact or None
        self._outbox = outbox_for(Destination.of(url, options))
        self.begin()
        _producers.add(self)
        self._outbox.attach(self)

    def begin(self) -> None:
        """Take a new name and count from 1, as a forked child must: its parent goes on with the old ones."""
        self._name = f"p-{os.urandom(8).hex()}"
        self._n = 0
        self._reported = 0
        self._lock = threading.RLock()  # Reentrant, because a signal handler may record too.

    def send(
        self, type: str, data: Any, id: str | None = None, time: str | None = None
    ) -> tuple[str, bytes | None]:
        """Queue an event. It is encoded here, so the caller may then change `data`.

        Returns its id and, unless it is lost, its data as JSON without any redaction.
        """
        plain, payload, problem = None, b"", None
        try:
            plain, payload = self._encode(type, data)
        except Exception as error:  # Converting a value runs the agent's own code.
            problem = str(error)
        with self._lock:
            self._n = n = self._n + 1
            id = f"{self._name}-{n}" if id is None else id
            event = {
                "session": self._session,
                "id": id,
                "type": type,
                "time": time or datetime.now(UTC),
                "producer": self._name,
                "n": n,
                "data": orjson.Fragment(payload),
            }
            try:
                line = trimmed(orjson.dumps(event, option=orjson.OPT_UTC_Z))
            except TypeError as error:
                problem = f"id, type or time: {error}"
            if problem is None:
                self._outbox.put(self._shard, line)
            else:
                self._outbox.drop(self._session, self._name, n, problem)
        return id, plain

    @property
    def dropped(self) -> int:
        return self._outbox.drops.of(self._name).count

    def flush(self, timeout: float | None = None) -> None:
        self._outbox.flush(timeout)
        drops = self._outbox.drops.of(self._name)
        new, self._reported = drops.count - self._reported, drops.count
        if new:
            raise Unavailable(
                f"{new} of the events of session {self._session!r} were dropped: {drops.reason}"
            )

    def close(self) -> None:
        self._outbox.detach(self, self._name, self._n)

    def _encode(self, type: str, data: Any) -> tuple[bytes, bytes]:
        plain = encode(data)
        payload = dumps(self._redactor.data(as_json(data), type)) if self._redactor else plain
        if len(payload) > MAX_EVENT_BYTES:
            raise TooLarge("data: larger than 64 MiB; split it, or record a reference to it")
        return plain, payload


_producers: weakref.WeakSet[Producer] = weakref.WeakSet()


def _begin_anew() -> None:
    for producer in _producers:
        producer.begin()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_begin_anew)
