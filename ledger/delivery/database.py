"""Deliver straight to a database, with no server between."""

import os
import threading
import weakref

from ledger.codec import load_or_error
from ledger.delivery.transport import Line, Refuse, check_ledger
from ledger.destination import Destination
from ledger.errors import Unavailable
from ledger.store import Store


class DatabaseTransport:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._store: Store | None = None
        _transports.add(self)

    def send(self, lines: list[Line], refuse: Refuse, ledger: str | None = None) -> str | None:
        events = [load_or_error(line) for _, line in lines]
        with _in_use:
            try:
                self._store = self._store or Store(self._destination.url)
                check_ledger(self._destination.name, found := self._store.identity.ledger, ledger)
                receipt = self._store.append(events)
            except Unavailable:
                self.close()  # It may come back as another database.
                raise
        for rejection in receipt.rejected:
            refuse(lines[rejection.index or 0][1], rejection.reason)
        return found

    def close(self) -> None:
        with _in_use:
            if self._store is not None:
                self._store.close()
            self._store = None


_transports: weakref.WeakSet[DatabaseTransport] = weakref.WeakSet()
_in_use = threading.RLock()


def _before_fork() -> None:
    """A SQLite connection that crosses a fork can corrupt the file, so none is open during one."""
    _in_use.acquire()
    for transport in _transports:
        transport.close()


def _after_fork() -> None:
    _in_use.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
