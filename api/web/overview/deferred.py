"""A part that is too slow to wait for. A page shows its last result, and asks for a new one afterwards."""

import threading
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from cachetools import LRUCache

from api.web.overview.selection import Chosen
from ledger.clock import now
from ledger.store import Store
from ledger.store.erase import erased_since

T = TypeVar("T")

FRESH_SECONDS = 15
REST = 20
"""A result stays fresh for this many times its cost, so that open tabs take a bounded share of the server."""


class Latest(NamedTuple, Generic[T]):
    value: T
    read_at: str
    fresh_until: float

    @property
    def is_stale(self) -> bool:
        return time.monotonic() > self.fresh_until


class Deferred(Generic[T]):
    def __init__(self, compute: Callable[[Store, Chosen], T]) -> None:
        self._compute = compute
        self._results = LRUCache[tuple[Store, Chosen], Latest[T]](32)
        self._guard, self._working = threading.Lock(), threading.Lock()

    def get(self, store: Store, chosen: Chosen, is_quick: bool = False) -> Latest[T] | None:
        """None if there is no result yet, or it may hold text that was erased since."""
        if is_quick:
            return self._computed(store, chosen)
        with self._guard:
            latest = self._results.get((store, chosen))
        with store.database.read() as connection:
            return None if latest is None or erased_since(connection, None, latest.read_at) else latest

    def update(self, store: Store, chosen: Chosen) -> None:
        with self._working:
            if (latest := self.get(store, chosen)) is None or latest.is_stale:
                latest = self._computed(store, chosen)
                with self._guard:
                    self._results[store, chosen] = latest

    def _computed(self, store: Store, chosen: Chosen) -> Latest[T]:
        read_at, began = now(), time.thread_time()
        value = self._compute(store, chosen)
        rest = max(FRESH_SECONDS, REST * (time.thread_time() - began))
        return Latest(value, read_at, time.monotonic() + rest)
