"""Build the search index in the time that ingest leaves over."""

import threading
import time

from sqlalchemy import func, select

from api.settings import EnvSettings
from api.wiring import Wiring
from ledger.clock import now
from ledger.search import index_steps
from ledger.store import Store
from ledger.store.tables import sessions

PASS_SECONDS = 5
CLOCK_SKEW_SECONDS = 60
QUIET_SECONDS = 3
BURST_SECONDS = 60
"""Indexing waits this long for events to stop arriving, before it takes its small share beside them."""
SHARE_WHEN_BUSY, SHARE_WHEN_QUIET = 0.03, 0.5


class SearchSettings(EnvSettings):
    search_index: bool = True
    """Whether this replica builds the index. Without it a search finds the same, more slowly."""


def run(wiring: Wiring, stop: threading.Event) -> None:
    if not SearchSettings.load().search_index:
        return
    since, finished = "", time.monotonic()
    while not stop.wait(PASS_SECONDS):
        if time.monotonic() - finished < BURST_SECONDS and _is_busy(wiring.store):
            continue
        started, resumed = now(-CLOCK_SKEW_SECONDS), time.perf_counter()
        for _ in index_steps(wiring.store, since):
            if not _rest(wiring.store, time.perf_counter() - resumed, stop):
                return
            resumed = time.perf_counter()
        since, finished = started, time.monotonic()


def _rest(store: Store, worked: float, stop: threading.Event) -> bool:
    """Pause long enough to keep indexing to its share of the time. False if the server stops."""
    began = time.perf_counter()
    while True:
        share = SHARE_WHEN_BUSY if _is_busy(store) else SHARE_WHEN_QUIET
        left = began + worked * (1 / share - 1) - time.perf_counter()
        if left <= 0 or stop.wait(min(left, QUIET_SECONDS)):
            return not stop.is_set()


def _is_busy(store: Store) -> bool:
    with store.database.read() as connection:
        return (connection.scalar(select(func.max(sessions.c.updated))) or "") > now(-QUIET_SECONDS)
