"""Measure what `Recorder.wrap` stores, and what it adds to a call.

The model answers at once, in this process. Every message is 1 kB.
"""

import tempfile
import time
from collections.abc import Iterator
from statistics import median
from typing import Any

from benchmarks.report import Row
from ledger import Recorder
from ledger.store import Store

CALLS = 400
MESSAGE_BYTES = 1000
TARGET = 2


def model(messages: list[Any]) -> Any:
    return {"choices": [{"message": {"role": "assistant", "content": messages[-1]["content"].upper()}}]}


def converse(folder: str, window: int | None) -> Iterator[Row]:
    url, history, seconds = f"sqlite:///{folder}/ledger.db", list[Any](), []
    with Recorder(url, session=f"window-{window}", spool=folder) as log:
        completion = log.wrap(model)
        for turn in range(CALLS):
            history.append({"role": "user", "content": f"turn {turn} ".ljust(MESSAGE_BYTES, "x")})
            start = time.thread_time()
            reply = completion(history[1 - window :] if window else history)
            seconds.append(time.thread_time() - start)
            history.append(reply["choices"][0]["message"])
        log.flush()
    with Store(url) as store:
        ratio = sum(map(len, store.export(log.session))) / (len(history) * MESSAGE_BYTES)
    title = f"Wrapped calls with {f'the last {window}' if window else 'all'} messages"
    yield Row(f"{title}: export to conversation", ratio, "times", at_most=TARGET)
    yield Row(f"{title}: CPU of a late call", median(seconds[-50:]), "seconds")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for window in (None, 200, 20):
            yield from converse(folder, window)
