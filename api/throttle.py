"""Keep background work to a share of a core, and to a small one while ingest needs the interpreter."""

import threading
import time
from collections.abc import Callable

from ledger.store import Receipt

SHARE_WHEN_BUSY, SHARE_WHEN_QUIET = 0.03, 0.5
BUSY_EVENTS_PER_SECOND = 1000
Shares = dict[int, float]
"""From so many events a second, this share of a core."""
URGENT_SHARES = {BUSY_EVENTS_PER_SECOND: 0.3, 3000: 0.06}
"""Enough to check 250 events a second that each come alone. Past that, ingest comes first."""
EVENTS_PER_COMMIT = 10
"""What a commit costs by itself, in events."""
BURST_SECONDS = 0.02
"""Less work than this is not worth a pause."""


class Stopped(BaseException):
    """The server is stopping. No handler of errors may swallow it."""


class IngestRate:
    """Listens to this process's appends."""

    def __init__(self, shares: Shares | None = None) -> None:
        self._shares = shares or {BUSY_EVENTS_PER_SECOND: SHARE_WHEN_BUSY}
        self._events, self._second_ends, self._busy_until = 0, 0.0, dict.fromkeys(self._shares, 0.0)

    def note(self, receipt: Receipt) -> None:
        moment = time.monotonic()
        if moment > self._second_ends:
            self._events, self._second_ends = 0, moment + 1
        self._events += EVENTS_PER_COMMIT + receipt.stored + receipt.duplicates + receipt.compared
        for rate in self._shares:
            if self._events >= rate:
                self._busy_until[rate] = moment + 1

    @property
    def share(self) -> float:
        busy = (self._shares[rate] for rate, until in self._busy_until.items() if time.monotonic() < until)
        return min(busy, default=SHARE_WHEN_QUIET)


class Throttle:
    """Call it between steps, from the thread that works. `while_paused` runs throughout a pause."""

    def __init__(self, load: IngestRate, stop: threading.Event, while_paused: Callable[[], None]) -> None:
        self._load, self._stop, self._while_paused = load, stop, while_paused
        self._resumed, self._cpu = time.monotonic(), time.thread_time()

    def __call__(self) -> None:
        if (worked := time.thread_time() - self._cpu) >= BURST_SECONDS:
            pause(self._resumed, worked, self._share, self._stop, 0.5)
            self._resumed, self._cpu = time.monotonic(), time.thread_time()
        if self._stop.is_set():
            raise Stopped

    def _share(self) -> float:
        self._while_paused()
        return self._load.share


def pause(
    began: float, worked: float, share: Callable[[], float], stop: threading.Event, poll: float
) -> None:
    """Pause until `worked` seconds are only `share()` of the time since `began`, asking it every `poll`."""
    while True:
        left = began + worked / share() - time.monotonic()
        if left <= 0 or stop.wait(min(left, poll)):
            return
