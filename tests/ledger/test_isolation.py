"""One event never blocks another. Whatever the cause, it alone is set aside, counted, and can be read."""

import json
import os
import random
from contextlib import closing
from functools import partial

import pytest

from api.cli.views.sessions import gist
from ledger import Recorder
from ledger.codec import dumps, loads
from ledger.delivery.leftovers import deliver_leftovers, list_refused
from ledger.delivery.spool import Spool
from ledger.destination import Destination, spool_folder
from ledger.errors import Unavailable
from ledger.responses import points, stream_points
from ledger.search import index_steps
from ledger.store import append
from ledger.store.rejects import list_rejects, reject_body
from ledger.store.verify import verify
from ledger.stream.consumer import Message
from ledger.stream.intake import store_messages
from tests.support.events import in_session, user
from tests.support.json_server import JsonServer
from tests.support.nats import Nats, contents, count, create_stream, publish, writing
from tests.support.odd_events import odd_event
from tests.support.services import eventually

SEEDS = range(int(os.environ.get("ODD_SESSIONS", "40")))


def sessions_of(seeds, length=12):
    chances = {seed: random.Random(seed) for seed in seeds}
    return [odd_event(chances[seed], f"s{seed}", f"e{n}") for n in range(1, length + 1) for seed in seeds]


def test_every_event_that_passes_the_schema_is_stored_and_can_be_read(any_store):
    events = sessions_of(SEEDS)
    receipt = any_store.append(events)
    assert (receipt.stored, receipt.rejected) == (len(events), [])
    assert sum(index_steps(any_store)) == len(events)
    assert verify(any_store).ok
    for session in any_store.sessions():
        session.model_dump_json()
        read = partial(any_store.events, session.id)
        assert list(stream_points(read)) == list(points(read()))
        assert all(isinstance(gist(event), str) for event in any_store.events(session.id))
        for history in ("compacted", "before", "full"):
            any_store.context(session.id, history=history).model_dump_json()


@pytest.fixture(params=["http", "nats", "database", "spool", "import"])
def send(request, store, tmp_path):
    url = os.environ["TURNLEDGER_DB"]

    def database(events):
        with Recorder(url, events[0]["session"]) as log:
            for event in events:
                log.record(event["type"], event["data"], id=event["id"])

    def spool(events):
        waiting = Spool.of(Destination.of(url))[-1]
        list(waiting.add([dumps(event) for event in events]))
        deliver_leftovers(Destination.of(url), waiting)

    def import_(events):
        (tmp_path / "events.jsonl").write_bytes(b"".join(dumps(event) + b"\n" for event in events))
        assert request.getfixturevalue("cli")("import", tmp_path / "events.jsonl").code == 1

    return {
        "http": lambda events: request.getfixturevalue("client").post("/v1/events", content=dumps(events)),
        "nats": lambda events: store_messages(store, [Message("key", "subject", dumps(events), None, "")]),
        "database": database,
        "spool": spool,
        "import": import_,
    }[request.param]


def test_events_that_set_off_a_defect_are_set_aside_alone(store, send, monkeypatch):
    events, extend = sessions_of([1], 40), append._extend
    defects = {"e1": KeyError, "e17": RecursionError, "e18": MemoryError, "e39": OSError}

    def defective(head, draft, *rest):
        row = extend(head, draft, *rest)
        if draft.id in defects:
            raise defects[draft.id]
        return row

    monkeypatch.setattr(append, "_extend", defective)
    send(events)
    assert [row.id for row in store.rows("s1")] == [
        each["id"] for each in events if each["id"] not in defects
    ]
    kept = [loads(reject_body(store.database, each.id)) for each in list_rejects(store.database)]
    assert [each["data"] for each in kept] == [loads(dumps(e["data"])) for e in events if e["id"] in defects]
    assert verify(store).ok


@pytest.mark.parametrize("status", [400, 403, 413, 500])
def test_an_event_that_a_proxy_refuses_is_kept_beside_the_spool(status, cli):
    taken = []

    def answer(path, headers, events):
        texts = [event["data"]["content"] for event in events]
        if "DROP TABLE" in texts:
            return status, "text/html", "no"
        taken.extend(texts)
        return 200, "application/json", '{"rejected": []}'

    with closing(JsonServer(answer)) as proxy, Recorder(proxy.url, "s") as log:
        for text in ("a", "DROP TABLE", "b"):
            log.message("user", text)
        with pytest.raises(Unavailable, match="1 of the events"):
            log.flush()
    [refused] = cli("spool", "--json").json["refused"]
    with open(refused["file"]) as file:  # noqa: PTH123
        assert (taken, json.load(file)["data"]["content"]) == (["a", "b"], "DROP TABLE")


def test_a_server_that_fails_on_everything_has_nothing_set_aside():
    with closing(JsonServer(lambda *_: (500, "text/html", ""))) as server, Recorder(server.url, "s") as log:
        log.message("user", "hi")
    assert (log.dropped, list_refused(spool_folder())) == (0, [])


def test_an_event_too_large_for_the_spool_takes_no_other_with_it(store):
    with Recorder("http://127.0.0.1:1", "s", spool_bytes=5000) as log:
        for content in (10**400, "x" * 5000, "after"):
            log.tool_result("c", content)
    [spool] = Spool.all_in(spool_folder())
    deliver_leftovers(Destination.of(os.environ["TURNLEDGER_DB"]), spool)
    assert (contents(store, "s"), store.session("s").gaps, log.dropped) == ([10**400, "after"], 1, 1)


def test_an_event_that_nats_can_never_hold_and_a_broken_header_block_nothing(store, tmp_path):
    with Nats(tmp_path / "nats", jetstream="max_file_store: 2MB") as nats, writing(store, nats.url):
        create_stream(nats.url)
        nats.publish_raw(b"junk\r\n\r\n", dumps(in_session("odd", user("stored"))))
        publish(nats.url, in_session("odd", user("after")))
        with Recorder(nats.url, "s") as log:
            for text in ("before", "x" * 3_000_000, "after"):
                log.message("user", text)
            with pytest.raises(Unavailable, match="cannot hold"):
                log.flush(60)
        eventually(lambda: count(store) == 4)
    assert (contents(store, "odd"), contents(store, "s")) == (["stored", "after"], ["before", "after"])
    assert [each.bytes > 3_000_000 for each in list_refused(spool_folder())] == [True]
