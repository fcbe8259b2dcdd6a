"""Rebuilding what the model saw, in process: at a random point, and late in a very long session."""

import tempfile
from collections.abc import Iterator
from statistics import median

from benchmarks import peers
from benchmarks.report import Row, seconds, typical
from benchmarks.workload import CONTEXT_EVENTS, event, fill, random_points, texts
from ledger.codec import Json
from ledger.store import Store

SHORT, LONG = 1000, 100_000
STRETCH, KEPT = 200, 20
"""The first of each 200 events is a compaction that keeps 20."""
READS = 50


def conversation(session: str, count: int, *, compacting: bool = False) -> Iterator[Json]:
    contents = texts(CONTEXT_EVENTS)
    for number in range(count):
        text = contents[number % (STRETCH if compacting else CONTEXT_EVENTS)]
        made = event(number, text) | {"session": session, "id": f"e{number}"}
        made["data"]["role"] = "assistant" if number % 2 else "user"
        if compacting and number and number % STRETCH == 0:
            keep = [f"e{earlier}" for earlier in range(number - KEPT, number)]
            made |= {"type": "compaction", "data": {"summary": text, "keep": keep}}
        yield made


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Store(f"sqlite:///{folder}/ledger.db") as store:
        fill(store, conversation("plain", CONTEXT_EVENTS))
        got = typical(lambda: {"read": median(seconds(store.context, "plain", at) for at in random_points())})
        title = f"Context at a random point of {CONTEXT_EVENTS} events"
        for state, target in (("messages", 1), ("dicts", None)):
            theirs = (f"LangGraph with {state}", peers.langgraph(state, long=True)["context"])
            yield Row(title, got["read"], "seconds", theirs, at_most=target)

        sessions = {"short": SHORT, "long": LONG}
        for session, count in sessions.items():
            fill(store, conversation(session, count, compacting=True))
        if store.context("short").messages != store.context("long").messages:
            raise RuntimeError("the two sessions must end in the same context")
        got = typical(
            lambda: {name: median(seconds(store.context, name) for _ in range(READS)) for name in sessions}
        )
    title = f"Compacted context at {LONG:,} events"
    yield Row(title, got["long"], "seconds", (f"at {SHORT:,}", got["short"]), at_most=1.5)
