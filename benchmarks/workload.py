"""The events that the benchmarks and the peers store."""

import random
import string
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ledger.codec import Json
from ledger.store import Store

SESSIONS = 50
EVENT_BYTES = 1000
TEXT_BYTES = 800
"""With its envelope, an event is then 1,000 bytes."""
TIMELINE_EVENTS = 10_000
CONTEXT_EVENTS = 800


def texts(count: int) -> list[str]:
    """Seeded prose, different for each event."""
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(5000)]
    prose = " ".join(rng.choices(words, k=200_000))
    starts = (rng.randrange(len(prose) - TEXT_BYTES) for _ in range(count))
    return [prose[start : start + TEXT_BYTES] for start in starts]


def event(number: int, text: str) -> dict[str, Any]:
    """What a recorder sends for the text."""
    producer, n = f"p-{number % SESSIONS:016x}", number // SESSIONS + 1
    return {
        "session": f"session-{number % SESSIONS}",
        "id": f"{producer}-{n}",
        "type": "message",
        "time": "2026-03-01T10:00:00.000000Z",
        "producer": producer,
        "n": n,
        "data": {"role": "user", "content": text},
    }


def events(count: int, **fields: str) -> Iterator[Json]:
    return (event(number, text) | fields for number, text in enumerate(texts(count)))


def fill(store: Store, source: Iterable[Json]) -> None:
    source = iter(source)
    while batch := list(islice(source, 1000)):
        if rejected := store.append(batch).rejected:
            raise RuntimeError(rejected[0].reason)


def random_points() -> list[int]:
    """Where contexts are read, as counts of events."""
    return random.Random(0).sample(range(1, CONTEXT_EVENTS + 1), 100)
