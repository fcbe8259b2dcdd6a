"""Measure what `Recorder.wrap` stores, and what it adds to a call.

    python -m benchmarks.wrapping

The model answers at once, in this process. Every message is 1 kB.
"""

import tempfile
import time
from statistics import median
from typing import Any

from ledger import Recorder
from ledger.store import Store

CALLS = 400
MESSAGE_BYTES = 1000
TARGET = 2


def model(messages: list[Any]) -> Any:
    return {"choices": [{"message": {"role": "assistant", "content": messages[-1]["content"].upper()}}]}


def measure(folder: str, window: int | None) -> None:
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
    print(
        f"{f'the last {window}' if window else 'all':>12} messages: the export is {ratio:.2f} times the "
        f"conversation (target {TARGET}); {median(seconds[-50:]) * 1000:.1f} ms of CPU a call at the end"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for window in (None, 200, 20):
            measure(folder, window)
