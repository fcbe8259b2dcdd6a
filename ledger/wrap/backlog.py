"""What a recorder has recorded and its mirror has not read yet."""

import threading
from collections import deque
from typing import Any, NamedTuple

from ledger.delivery.encoding import encode

BACKLOG_BYTES = 16 * 1024 * 1024
ENTRY_BYTES = 200


class Sent(NamedTuple):
    id: str
    type: str
    payload: bytes


class Backlog:
    """Bounded until someone reads it, so that a recorder which never wraps or checks stays small."""

    def __init__(self) -> None:
        self.whole = True
        """Whether it has let go of nothing."""
        self._recent: deque[Sent] = deque()
        self._standing: list[Sent] = []
        self._room: float = BACKLOG_BYTES
        self._lock = threading.RLock()

    def add(self, id: str, type: str, data: Any) -> None:
        try:
            sent = Sent(id, type, encode(data))
        except Exception:
            return  # The producer could not encode it either, and has reported the loss.
        with self._lock:
            self._recent.append(sent)
            self._room -= len(sent.payload) + ENTRY_BYTES
            while self._room < 0:
                self._let_go(self._recent.popleft())

    def take(self) -> list[Sent]:
        with self._lock:
            taken = [*self._standing, *self._recent]
            self._standing, self._recent, self._room = [], deque(), float("inf")
            return taken

    def _let_go(self, sent: Sent) -> None:
        self.whole = False
        self._room += len(sent.payload) + ENTRY_BYTES
        if sent.type == "constraint" or (sent.type == "approval" and b'"action"' in sent.payload):
            self._standing.append(sent)
