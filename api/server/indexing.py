"""Build the search index in the time that ingest leaves over."""

import threading
import time

from api.throttle import SHARE_WHEN_BUSY, SHARE_WHEN_QUIET, pause
from ledger.clock import now
from ledger.search import index_steps
from ledger.settings import EnvSettings
from ledger.store import Store
from ledger.store.browse import last_append
from ledger.wiring import Wiring

PASS_SECONDS = 5
CLOCK_SKEW_SECONDS = 60
QUIET_SECONDS = 3
BURST_SECONDS = 60
"""Indexing waits this long for events to stop arriving, before it takes its small share beside them."""


class SearchSettings(EnvSettings):
    search_index: bool = True
    """Whether this replica builds the index. Without it a search finds the same, more slowly."""


def keep_indexing(wiring: Wiring, stop: threading.Event) -> None:
    if not SearchSettings.load().search_index:
        return
    since, finished = "", time.monotonic()
    while not stop.wait(PASS_SECONDS):
        if time.monotonic() - finished < BURST_SECONDS and _is_busy(wiring.store):
            continue
        started, resumed = now(-CLOCK_SKEW_SECONDS), time.monotonic()
        for _ in index_steps(wiring.store, since):
            pause(resumed, time.monotonic() - resumed, lambda: _share(wiring.store), stop, QUIET_SECONDS)
            if stop.is_set():
                return
            resumed = time.monotonic()
        since, finished = started, time.monotonic()


def _share(store: Store) -> float:
    return SHARE_WHEN_BUSY if _is_busy(store) else SHARE_WHEN_QUIET


def _is_busy(store: Store) -> bool:
    return last_append(store.database) > now(-QUIET_SECONDS)
