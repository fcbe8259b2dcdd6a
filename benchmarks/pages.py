"""The web app in real Chromium: a long session against a short one, and a 20 MB tool result.

Events are 1 kB, with a compaction every 500. A page is open once it has loaded and been painted.
"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import count, islice

from playwright.sync_api import Page

from benchmarks.pipeline import serving
from benchmarks.report import Row
from benchmarks.workload import fill, texts
from ledger.codec import Json
from ledger.store import Store
from tests.support.browser import chromium, watched_page
from tests.support.events import assistant, call, event, record, result, user

SHORT, LONG = 1000, 100_000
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


def opening(page: Page, path: str) -> float:
    page.goto("about:blank")
    began = time.perf_counter()
    page.goto(path)
    page.evaluate(PAINTED)
    return time.perf_counter() - began


def first_visit(page: Page, path: str) -> tuple[float, float]:
    """The seconds until it opens, and then until its badges arrive. Their work would slow the next page."""
    opened, began = opening(page, path), time.perf_counter()
    page.wait_for_selector("[data-pending]", state="detached", timeout=0)
    return opened, time.perf_counter() - began


def compare(page: Page, title: str, short: str, long: str) -> Row:
    pairs = [(opening(page, short), opening(page, long)) for _ in range(RUNS)]
    first, second = map(statistics.median, zip(*pairs, strict=True))
    return Row(f"{title}, at {LONG:,} events", second, "seconds", (f"at {SHORT:,}", first))


def huge_result(page: Page) -> Iterator[Row]:
    page.add_init_script(WATCH_TASKS)
    opening(page, "/sessions/huge")
    yield Row("20 MB result: the timeline opens", opening(page, "/sessions/huge"), "seconds")
    page.locator(".call > summary").click()
    page.get_by_text("Show more").click()
    yield Row("20 MB result: longest task over 50 ms", page.evaluate("longestTask") / 1000, "seconds")
    yield Row("20 MB result: its own page opens", opening(page, "/sessions/huge/events/3"), "seconds")


def long_session(page: Page) -> Iterator[Row]:
    short, long = "/sessions/short", "/sessions/long"
    (first, _), (second, badges) = first_visit(page, short), first_visit(page, long)
    title = f"Timeline page, first visit, at {LONG:,} events"
    yield Row(title, second, "seconds", (f"at {SHORT:,}", first), at_most=2)
    yield Row("The long session's violations follow", badges, "seconds")
    yield compare(page, "Timeline page", short, long)._replace(at_most=2)
    yield compare(page, "An event in the middle", f"{short}?seq={SHORT // 2}", f"{long}?seq={LONG // 2}")
    yield compare(page, "The model's view", f"{short}/context", f"{long}/context")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Store(url := f"sqlite:///{folder}/ledger.db") as store:
        for session, events in (("short", SHORT), ("long", LONG)):
            fill(store, (each | {"session": session} for each in islice(conversation(), events)))
        output = "a line of the output\n" * 10**6
        record(store, "huge", user("Show the log."), call("c1"), result("c1", output))
        with (
            serving(url, nats="off", search_index="off") as server,
            chromium() as browser,
            watched_page(browser, server.url) as page,
        ):
            yield from huge_result(page)
            yield from long_session(page)
