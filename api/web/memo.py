"""Results that took a whole session to find."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from ledger.store import SessionInfo

T = TypeVar("T")


class Memo(Generic[T]):
    """One value for each of the sessions that were written here last."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[tuple[str, str], T] = OrderedDict()
        self._working: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, info: SessionInfo) -> T | None:
        return self._values.get((info.id, info.created))

    def put(self, info: SessionInfo, value: T) -> None:
        with self._lock:
            self._values[info.id, info.created] = value
            self._values.move_to_end((info.id, info.created))
            if len(self._values) > self._size:
                self._values.popitem(last=False)

    @contextmanager
    def working_on(self, info: SessionInfo) -> Iterator[None]:
        """One thread at a time for a session, so that reloading a page does not repeat the work."""
        with self._lock:
            turn = self._working.setdefault(info.id, threading.Lock())
        with turn:
            yield
