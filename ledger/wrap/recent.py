"""The events that a recorder has sent and that its copy of the session has not taken in yet."""

from collections import deque

from ledger.forks import fork_safe_lock

MAX_BYTES = 16 * 1024 * 1024
ENTRY_BYTES = 200

Sent = tuple[str, str, bytes]
"""An event's id, type and data. A plain tuple, which the garbage collector stops visiting."""


class RecentEvents:
    """Bounded until someone reads it, so that a recorder which never wraps or checks stays small."""

    def __init__(self) -> None:
        self.descriptions: list[bytes] = []
        """The data of every `session` event. A subagent's recorder reads its parent's too."""
        self._recent: deque[Sent] = deque()
        self._standing: list[Sent] = []
        self._room: float = MAX_BYTES
        self._lock = fork_safe_lock()

    def add(self, id: str, type: str, payload: bytes) -> None:
        with self._lock:
            self._recent.append((id, type, payload))
            if type == "session":
                self.descriptions.append(payload)
            self._room -= len(payload) + ENTRY_BYTES
            while self._room < 0:
                self._let_go(self._recent.popleft())

    def take(self) -> list[Sent]:
        with self._lock:
            taken = [*self._standing, *self._recent]
            self._standing, self._recent, self._room = [], deque(), float("inf")
            return taken

    def _let_go(self, sent: Sent) -> None:
        _, type, payload = sent
        self._room += len(payload) + ENTRY_BYTES
        if type in ("session", "constraint") or (type == "approval" and b'"action"' in payload):
            self._standing.append(sent)
