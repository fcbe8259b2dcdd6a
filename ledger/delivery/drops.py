"""Count and log the events that were given up, and make sure that the ledger sees each as a gap."""

import logging
import threading
from dataclasses import dataclass

from ledger.codec import dumps, load_or_error

logger = logging.getLogger("turnledger")


@dataclass
class Drops:
    session: str = ""
    count: int = 0
    reason: str = ""
    last: int = 0
    """The highest `n` that was lost."""
    shown: int = 0
    """The highest lost `n` that a later event is known to follow."""


class DropLog:
    def __init__(self) -> None:
        self._by_producer: dict[str, Drops] = {}
        self._lock = threading.RLock()

    def of(self, producer: str) -> Drops:
        return self._by_producer.get(producer) or Drops()

    def add(self, session: str, producer: str, n: int, reason: str) -> None:
        with self._lock:
            drops = self._by_producer.setdefault(producer, Drops(session))
            is_new_reason = reason != drops.reason
            drops.count, drops.reason, drops.last = drops.count + 1, reason, max(drops.last, n)
            count = drops.count
        # At 1, 2, 4, 8…, or a full spool would flood the agent's log.
        if is_new_reason or count.bit_count() == 1:
            logger.warning("dropped an event of session %r (%d so far): %s", session, count, reason)

    def add_line(self, line: bytes, reason: str) -> None:
        # The envelope alone, since the data may be what cannot be read.
        match load_or_error(line.partition(b',"data":')[0] + b"}"):
            case {"session": str(session), "producer": str(producer), "n": int(n)}:
                self.add(session, producer, n, reason)
            case _:
                self.add("", "", 0, reason)

    def close(self, producer: str, n: int) -> list[bytes]:
        """If the producer's last event `n` was lost, an event to follow it.

        The ledger finds a gap only by the number that comes after it.
        """
        with self._lock:
            drops = self.of(producer)
            is_hidden, drops.shown = drops.shown < drops.last == n, drops.last
        event = {
            "session": drops.session,
            "id": f"{producer}-{n}-dropped",
            "type": "other",
            "producer": producer,
            "n": n + 1,
            "data": {"dropped": drops.count, "reason": drops.reason},
        }
        return [dumps(event)] if is_hidden else []

    def close_all(self) -> list[bytes]:
        with self._lock:
            return [
                line for name, drops in self._by_producer.items() for line in self.close(name, drops.last)
            ]
