"""The web app in real Chromium: a long session against a short one, and a 20 MB tool result.

Events are 1 kB, with a compaction every 500. A page is open once it has loaded and been painted.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import count, islice

from playwright.sync_api import Page

from benchmarks.ingest import texts
from benchmarks.server import serving, show
from ledger.codec import Json
from ledger.store import Store
from tests.support.browser import chromium, watched_page
from tests.support.events import assistant, call, event, record, result, user

SHORT = 1000
RUNS = 7
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
WATCH_TASKS = """
    longestTask = 0
    new PerformanceObserver(list => {
        for (const task of list.getEntries()) longestTask = Math.max(longestTask, task.duration)
    }).observe({type: "longtask", buffered: true})
"""


def conversation() -> Iterator[Json]:
    contents = texts(500)
    yield user("Never touch migrations/.")
    rule = {"id": "no-migrations", "kind": "omission", "call": {"arguments": "migrations/"}}
    yield {"type": "constraint", "data": rule}
    for turn in count(1):
        text = contents[turn % len(contents)]
        yield from (
            user(text),
            assistant(text),
            call(f"c{turn}", "bash", {"cmd": text}),
            result(f"c{turn}", text),
        )
        if turn % 125 == 100:
            yield event("compaction", summary=text)


def fill(store: Store, session: str, events: int) -> None:
    source = islice(conversation(), events)
    while batch := list(islice(source, 1000)):
        record(store, session, *batch)


def opening(page: Page, path: str) -> float:
    page.goto("about:blank")
    began = time.perf_counter()
    page.goto(path)
    page.evaluate(PAINTED)
    return time.perf_counter() - began


def compare(page: Page, title: str, short: str, long: str, runs: int = RUNS) -> None:
    pairs = [(opening(page, short), opening(page, long)) for _ in range(runs)]
    first, second = map(statistics.median, zip(*pairs, strict=True))
    show(title, f"{first * 1000:.0f} ms, against {second * 1000:.0f} ms: {second / first:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    events = parser.parse_args().events
    with tempfile.TemporaryDirectory() as folder, Store(url := f"sqlite:///{folder}/ledger.db") as store:
        fill(store, "short", SHORT)
        fill(store, "long", events)
        record(
            store, "huge", user("Show the log."), call("c1"), result("c1", "a line of the output\n" * 10**6)
        )
        with serving(url) as server, chromium() as browser, watched_page(browser, server.url) as page:
            page.add_init_script(WATCH_TASKS)
            opening(page, "/sessions/huge")
            show("20 MB result: the timeline opens in", f"{opening(page, '/sessions/huge') * 1000:.0f} ms")
            page.locator(".call > summary").click()
            page.get_by_text("Show more").click()
            show("  its longest task over 50 ms, unfolded", f"{page.evaluate('longestTask'):.0f} ms")
            show("  its own page opens in", f"{opening(page, '/sessions/huge/events/3') * 1000:.0f} ms")

            print(f"{SHORT:,} events against {events:,} (target for the timeline: at most 2 times)")
            compare(page, "  timeline, first visit", "/sessions/short", "/sessions/long", runs=1)
            began = time.perf_counter()
            page.wait_for_selector("[data-pending]", state="detached", timeout=0)
            show("  the long one's violations follow in", f"{time.perf_counter() - began:.1f} s")
            compare(page, "  timeline", "/sessions/short", "/sessions/long")
            compare(
                page,
                "  an event in the middle",
                "/sessions/short?seq=500",
                f"/sessions/long?seq={events // 2}",
            )
            compare(page, "  the model's view", "/sessions/short/context", "/sessions/long/context")


if __name__ == "__main__":
    main()
