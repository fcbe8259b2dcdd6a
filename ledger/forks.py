"""Locks for objects that a forked child goes on using."""

import os
import threading
import weakref

_locks: "weakref.WeakSet[threading.RLock]" = weakref.WeakSet()


def fork_safe_lock() -> "threading.RLock":
    """A reentrant lock that is free in the child, even if another thread held it at the fork."""
    _locks.add(lock := threading.RLock())
    return lock


def _free_locks() -> None:
    for lock in _locks:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # type: ignore[attr-defined]  # As `logging` does for its own.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
