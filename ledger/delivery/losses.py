"""Count and log the events that were given up, and make sure that the ledger sees each as a gap."""

import logging
import threading
from dataclasses import dataclass

import orjson

logger = logging.getLogger("turnledger")


@dataclass
class Loss:
    session: str = ""
    count: int = 0
    reason: str = ""
    last: int = 0
    """The highest `n` that was lost."""
    shown: int = 0
    """The highest lost `n` that a later event is known to follow."""


class Losses:
    def __init__(self) -> None:
        self._by_producer: dict[str, Loss] = {}
        self._lock = threading.RLock()

    def of(self, producer: str) -> Loss:
        return self._by_producer.get(producer) or Loss()

    def add(self, session: str, producer: str, n: int, reason: str) -> None:
        with self._lock:
            loss = self._by_producer.setdefault(producer, Loss(session))
            is_news = reason != loss.reason
            loss.count, loss.reason, loss.last = loss.count + 1, reason, max(loss.last, n)
            count = loss.count
        if (
            is_news or count.bit_count() == 1
        ):  # Ever more rarely, or a full spool would flood the agent's log.
            logger.warning("dropped an event of session %r (%d so far): %s", session, count, reason)

    def add_line(self, line: bytes, reason: str) -> None:
        event = orjson.loads(line)
        self.add(event["session"], event.get("producer", ""), event.get("n", 0), reason)

    def close(self, producer: str, n: int) -> list[bytes]:
        """If the producer's last event `n` was lost, an event to follow it.

        The ledger finds a gap only by the number that comes after it.
        """
        with self._lock:
            loss = self.of(producer)
            is_hidden, loss.shown = loss.shown < loss.last == n, loss.last
        event = {
            "session": loss.session,
            "id": f"{producer}-{n}-dropped",
            "type": "other",
            "producer": producer,
            "n": n + 1,
            "data": {"dropped": loss.count, "reason": loss.reason},
        }
        return [orjson.dumps(event)] if is_hidden else []

    def close_all(self) -> list[bytes]:
        with self._lock:
            return [line for name, loss in self._by_producer.items() for line in self.close(name, loss.last)]
