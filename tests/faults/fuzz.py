"""Fuzz our own parsers: `python -m tests.faults.fuzz -runs=100000`, after `pip install atheris`.

The first byte of an input chooses the parser. Each may refuse the rest, with `BadInput` alone.
"""

import logging
import random
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ledger", "api"]):
    from api.http.limits import check_values
    from ledger.codec import dumps, load_batch, loads
    from ledger.context import MemoryLog, build_context
    from ledger.delivery.drops import DropLog
    from ledger.delivery.spool import _shard_of
    from ledger.destination import Destination
    from ledger.errors import BadInput
    from ledger.events import Event
    from ledger.files import read_yaml
    from ledger.importers import read_sessions
    from ledger.search.text import Query, searchable
    from ledger.store.rejects import _session
    from ledger.traces.calls import WithoutContent, read_span
    from ledger.traces.otlp import spans_of_json, spans_of_protobuf
    from ledger.validation import validate

from tests.support import spans
from tests.support.odd_events import odd_event

FOLDER = tempfile.TemporaryDirectory(prefix="turnledger-fuzz-")
FILE = Path(FOLDER.name, "input")


def message(raw):
    check_values(raw)
    _session(raw)
    events = {}
    for each in load_batch(raw, 100):
        with suppress(BadInput):
            draft, seq = validate(each), len(events) + 1
            searchable(draft.payload)
            if draft.type not in ("other", "model_call"):
                id = draft.id or f"made-{seq}"
                events.setdefault(id, Event("s", seq, id, draft.type, loads(draft.payload)))
    if events:
        build_context(MemoryLog(events.values()))


def spool_line(raw):
    _shard_of(raw)
    DropLog().add_line(raw, "refused")


def url(raw):
    destination = Destination.of(raw.decode(errors="replace"))
    assert destination.address is not None and destination.login is not None  # noqa: PT018


def traces(raw):
    for span in spans_of_json(loads(raw)) if raw.startswith(b"{") else spans_of_protobuf(raw):
        with suppress(BadInput, WithoutContent):
            isinstance(span, BadInput) or read_span(span)


def transcript(raw):
    FILE.write_bytes(raw)
    list(read_sessions(FILE, lambda _: None))


def yaml(raw):
    FILE.write_bytes(raw)
    read_yaml(FILE)


def query(raw):
    Query(raw.decode(errors="replace")).find("some text")


CALLS = spans.spans_of(spans.conversation(1))
CHAT = [
    {"role": "user", "content": "hi"},
    {"role": "assistant", "content": [{"type": "text", "text": "yes"}]},
]
SEEDS = {
    message: [
        dumps([odd_event(random.Random(n + k), "s", f"e{k}") for k in range(4)]) for n in range(0, 40, 4)
    ],
    spool_line: [b'{"session":"s","producer":"p","n":1,"data":{}}'],
    url: [
        b"nats://a:b@host:1,other:2",
        b"postgresql://u@h/db?port=1",
        b"sqlite:///~/a.db",
        b"https://[::1]:8/x",
    ],
    traces: [dumps(spans.export(CALLS[:1])), spans.protobuf(CALLS[:1])],
    transcript: [
        dumps({"id": 1, "messages": CHAT}),
        b"\n".join(
            dumps(
                {
                    "type": each["role"],
                    "uuid": each["role"],
                    "parentUuid": None,
                    "sessionId": "s",
                    "message": each,
                }
            )
            for each in CHAT
        ),
    ],
    yaml: [b"rules:\n  - &a {id: 1, text: 'x'}\n  - *a\n"],
    query: [b'word "a phrase"'],
}
PARSERS = list(SEEDS)


def one_input(raw):
    with suppress(BadInput):
        PARSERS[raw[0] % len(PARSERS)](raw[1:]) if raw else None


if __name__ == "__main__":
    logging.disable()
    (corpus := Path(FOLDER.name, "corpus")).mkdir()
    for number, seeds in enumerate(SEEDS.values()):
        for place, seed in enumerate(seeds):
            (corpus / f"{number}-{place}").write_bytes(bytes([number]) + seed)
    atheris.Setup([*sys.argv, str(corpus)], one_input)
    atheris.Fuzz()
