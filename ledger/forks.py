"""For child processes: locks that they can go on using, and who started them."""

import os
import sys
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


def multiprocessing_parent() -> int | None:
    """The id of the process that started this one through `multiprocessing`, without importing that."""
    find = getattr(sys.modules.get("multiprocessing"), "parent_process", None)
    return parent.pid if find and (parent := find()) else None
