"""Deliver a process's events to one destination, in order, from a thread of its own."""

import asyncio
import atexit
import logging
import os
import sys
import threading
import time
import weakref
from contextlib import suppress
from functools import partial

from ledger.delivery.drops import DropLog
from ledger.delivery.leftovers import deliver_for_children
from ledger.delivery.spool import Spool
from ledger.delivery.transport import Line, transport_for
from ledger.delivery.unsent import Unsent
from ledger.destination import NATS_SCHEMES, Destination
from ledger.errors import LedgerError, OtherLedger, Unavailable
from ledger.forks import multiprocessing_parent
from ledger.stream.names import shard_of

BATCH_BYTES = 8 * 1024 * 1024
MEMORY_BYTES = 128 * 1024 * 1024
RETRY_SECONDS = 0.25
IDLE_SECONDS = 1.0
FLUSH_PATIENCE = 5.0
CLOSE_PATIENCE = 0.25
SILENCE_SECONDS = 2.0
"""How long `close` waits for an answer, plus a second a megabyte. On an event loop, `CLOSE_PATIENCE`."""

logger = logging.getLogger("turnledger")


class Outbox:
    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        self._users: weakref.WeakSet[object] = weakref.WeakSet()
        self._spools = Spool.of(destination)
        self._begin(None)
        _all.append(self)

    def _begin(self, ledger: str | None) -> None:
        self.drops = DropLog()
        self._unsent = Unsent(self._spools[-1], self.drops, ledger)
        self._transport = transport_for(self.destination)
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._idle = self._exiting = False
        self._delivered = 0
        """The destination has every event before this position."""
        self._asked = self._answered = self._failed = 0
        """Requests to deliver: all so far, and those made before the last success and failure began."""
        self._problem: str | None = None
        self._sending: tuple[float, int] | None = None
        """When the send that is under way began, and its size."""

    def attach(self, user: object) -> None:
        self._users.add(user)
        self._ask()  # An earlier process may have left events in the spool.

    def put(self, shard: int, line: bytes) -> None:
        self._unsent.add((shard, line), journaled=_is_child())
        if self._idle or self._thread is None:
            self._wake()
        if self._exiting:
            self._settle()  # Recorded by an exit handler that runs after ours.
        elif self._unsent.bytes > MEMORY_BYTES:
            self._unsent.spill(must=True)

    def drop(self, session: str, producer: str, n: int, reason: str) -> None:
        self.drops.add(session, producer, n, reason)
        for marker in self.drops.close(producer, n) if _is_child() else ():  # It may never get to `exit`.
            self.put(shard_of(session), marker)

    def flush(self, timeout: float | None) -> None:
        if not self._wait(timeout, FLUSH_PATIENCE if timeout is None else timeout):
            self._unsent.spill()
            problem = self._problem or f"{self.destination.name} has not taken every event yet"
            raise Unavailable(f"{problem}; the events wait in {self._unsent.spool.folder}")

    def detach(self, user: object, producer: str, n: int) -> None:
        self._settle(hurried=self.destination.scheme in (*NATS_SCHEMES, "http", "https"))
        self._show_gaps(self.drops.close(producer, n))
        self._users.discard(user)

    def exit(self) -> None:
        self._exiting = True
        if self._thread is not None:
            self._settle()
        self._show_gaps(self.drops.close_all())
        self._unsent.close_journal()

    def restart_in_child(self) -> None:
        """A forked child has no thread, and must not touch its parent's locks or connection."""
        inherited = self._unsent.in_memory()
        _parents_transports.append(self._transport)
        self._begin(self._unsent.ledger)
        for line in inherited:  # If the child records, these go first. The ledger ignores the second copy.
            self._unsent.add(line)

    def _settle(self, *, hurried: bool = False) -> None:
        """Leave nothing in memory: wait while events get through, and spool them once they do not."""
        if not self._wait(None, CLOSE_PATIENCE, once=True, hurried=hurried):
            self._unsent.spill(must=True)

    def _show_gaps(self, markers: list[bytes]) -> None:
        if markers:
            with suppress(OSError):  # The drops have been logged, which is all that can be done then.
                list(self._unsent.spool.add(markers, self._unsent.ledger, bounded=False))
            self._settle()

    def _wait(
        self, timeout: float | None, patience: float, *, once: bool = False, hurried: bool = False
    ) -> bool:
        """Whether every event so far got delivered. Gives up at `timeout`, or `patience` into an outage."""
        position, number = self._unsent.end, self._ask()
        started = last_ok = time.monotonic()
        with self._changed:
            while self._delivered < position or self._answered < number:
                now = time.monotonic()
                last_ok = now if self._problem is None else last_ok
                late = now - last_ok >= patience or (timeout is not None and now - started >= timeout)
                late |= hurried and self._is_silent()
                if late or self._thread is None or (once and self._failed >= number and self._problem):
                    return False
                self._changed.wait(0.05)
        return True

    def _is_silent(self) -> bool:
        """It counts from the send's start, so the recorders that close during one silence share the wait."""
        began, size = self._sending or (time.monotonic(), 0)
        allowed = SILENCE_SECONDS
        with suppress(RuntimeError):
            asyncio.get_running_loop()
            allowed = min(allowed, CLOSE_PATIENCE)
        return time.monotonic() - began > allowed + size / 1e6

    def _ask(self) -> int:
        with self._changed:
            self._asked += 1
            self._wake()
            return self._asked

    def _wake(self) -> None:
        with self._changed:
            self._idle = False
            self._changed.notify_all()
            if self._thread is None:
                thread = threading.Thread(target=self._run, name="turnledger-outbox", daemon=True)
                with suppress(RuntimeError):  # No thread can start at shutdown; `_settle` spools instead.
                    thread.start()
                    self._thread = thread
                if workers := sys.modules.get("multiprocessing.util"):
                    workers.Finalize(None, self.exit, exitpriority=0)  # Its children skip `atexit`.

    def _run(self) -> None:
        while self._wait_for_work():
            number = self._asked
            try:
                lines, position = self._unsent.peek(BATCH_BYTES)
                for spool in self._spools:
                    spool.drain(self._send, self._unsent.ledger)
                self._send(lines, None)
            except Exception as error:
                self._fail(number, error)
                continue
            self._unsent.forget(position)
            with self._changed:
                self._delivered, self._answered, self._problem = position, number, None
                self._changed.notify_all()

    def _wait_for_work(self) -> bool:
        """False when the thread can end: no recorder is open and nothing is left."""
        with self._changed:
            if self._problem is not None:
                pause = RETRY_SECONDS if self._users else IDLE_SECONDS
                self._changed.wait_for(lambda: self._asked > self._failed, pause)
                return True
            self._idle = True  # Set before looking, so that a `put` in between wakes this thread.
            has_work = self._changed.wait_for(
                lambda: self._delivered < self._unsent.end or self._answered < self._asked, IDLE_SECONDS
            )
            if has_work or self._users:
                self._idle = False
                return True
            self._transport.close()
            self._thread = self._unsent.ledger = None
            return False

    def _send(self, lines: list[Line], ledger: str | None) -> None:
        if lines:
            refused: list[tuple[bytes, str]] = []
            self._sending = time.monotonic(), sum(len(line) for _, line in lines)
            try:
                found = self._transport.send(
                    lines, lambda *each: refused.append(each), ledger or self._unsent.ledger
                )
                self._unsent.ledger = self._unsent.ledger or found
            finally:
                self._sending = None
                for line, reason in refused:
                    kept = self._unsent.spool.set_aside(line, self._unsent.ledger)
                    self.drops.add_line(line, f"{reason} (it is kept in {kept})" if kept else reason)
            if self._problem is not None:
                logger.info("%s takes events again", self.destination.name)
                self._problem = None

    def _fail(self, number: int, error: Exception) -> None:
        if isinstance(error, OtherLedger) and _outboxes.get(self.destination) is self:
            # Open recorders keep this outbox and wait for their ledger. New ones go to the other ledger.
            del _outboxes[self.destination]
        expected = isinstance(error, LedgerError)
        problem = str(error) if expected else f"cannot deliver to {self.destination.name}: {error!r}"
        if self._problem is None:
            logger.warning("%s; events wait in %s", problem, self._unsent.spool.folder)
        with self._changed:
            self._failed, self._problem = number, problem
            self._changed.notify_all()
        self._unsent.spill()


_outboxes: dict[Destination, Outbox] = {}
_all: list[Outbox] = []
_forked = False
_parents_transports: list[object] = []
"""Kept so that they are never finalised, which would act on sockets that the parent still uses."""


def outbox_for(destination: Destination) -> Outbox:
    return _outboxes.get(destination) or _outboxes.setdefault(destination, Outbox(destination))


def _is_child() -> bool:
    return _forked or multiprocessing_parent() is not None


@atexit.register
def _exit() -> None:
    for outbox in list(_all):
        outbox.exit()
    last = partial(deliver_for_children, [outbox.destination for outbox in _all])
    if (workers := sys.modules.get("multiprocessing.util")) and not workers.is_exiting():
        workers.Finalize(None, last, exitpriority=-1)  # Once its own exit handler has ended the children.
    else:
        last()


def _restart_in_child() -> None:
    global _forked
    _forked = True
    for outbox in _all:
        outbox.restart_in_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart_in_child)
