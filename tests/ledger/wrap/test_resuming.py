"""A second recorder that takes up a session."""

import asyncio
import os
import socket
import subprocess
import sys

import pytest

from ledger import Recorder, Redactor
from ledger.codec import dumps
from ledger.responses import points
from ledger.rules import checker_at
from ledger.wrap import stored
from tests.ledger.wrap.conftest import FakeModel
from tests.support.chats import assistant, calls, result, system, talk, user
from tests.support.nats import Nats, writing
from tests.support.providers import assert_rebuilt, shown
from tests.support.server import Server
from tests.support.services import ROOT, eventually

SESSION = "결제 #7?"
LOOK_UP, REFUND = ({"name": name, "arguments": {}} for name in ("look_up", "refund"))


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(stored, "PATIENCE_SECONDS", 60)


def resume(url, fake, store):
    with Recorder(url, session=SESSION) as log:
        log.constraint(id="no-rm", kind="omission", call={"arguments": "rm "})
        history = talk(log.wrap(fake), [], "u1", "u2")
    with Recorder(url, session=SESSION) as again:
        talk(again.wrap(fake), history, "u3")
        assert not again.check({"name": "bash", "arguments": {"cmd": "rm x"}})
        assert_rebuilt(store, again, fake.requests)
    assert store.session(SESSION).counts == {"constraint": 1, "config": 1, "message": 6}


def test_it_goes_on_from_what_the_database_holds(fake, any_store, db_url):
    resume(db_url, fake, any_store)


def test_it_goes_on_from_what_the_server_holds(fake, store):
    with Server(token="a-token-of-ample-length") as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TURNLEDGER_TOKEN", "a-token-of-ample-length")
        resume(server.url, fake, store)


def test_through_nats_it_cannot_read_and_each_context_is_still_its_request(fake, store, tmp_path):
    tools = [{"type": "function", "function": {"name": "ls"}}]
    with Nats(tmp_path / "nats") as broker, writing(store, broker.url):
        with Recorder(broker.url, session="s") as log:
            log.constraint(id="no-rm", kind="omission", call={"arguments": "rm "})
            log.wrap(fake)(messages=[system("Be brief."), user("u1")], tools=tools)
        with Recorder(broker.url, session="s") as log:
            history = talk(log.wrap(fake), [], "a new conversation")
        with Recorder(broker.url, session="s") as log:
            history = talk(log.wrap(fake), history, "the same one again", "and more")
            talk(log.wrap(fake), [user("Summary: talk."), *history[-2:]], "after a compaction")
        with Recorder(broker.url, session="s") as log:
            log.message("user", "by hand")
            log.message("user", "and by hand")
            talk(log.wrap(fake), [user("by hand")], "and by hand")
            talk(log.wrap(fake), [], "by hand")
        eventually(lambda: store.session_ids() and b'"a7"' in list(store.export("s"))[-1])

    rebuilt = [store.context("s", event.seq - 1) for event in store.events("s") if event.data.get("exact")]
    assert [shown(context.model_dump()) for context in rebuilt] == [shown(each) for each in fake.requests]
    assert {context.fidelity for context in rebuilt} == {"exact"}
    assert store.context("s", rebuilt[4].at, "full").messages[2:] == [*history, user("after a compaction")]
    assert [rule.id for rule in checker_at(store.load("s")).rules] == ["no-rm"]


def serve_requests(url, session, fake):
    """A web server's handler: a new recorder for each request, with the history kept elsewhere."""
    history = []
    for number in range(13):
        with Recorder(url, session=session) as log:
            if number == 0:
                log.constraint(id="cap", kind="omission", call={"tool": "refund"})
            if number in (5, 9):
                history = [user(f"So far: {number} turns."), *history[-2:]]
            talk(log.wrap(fake), history, "go on" if number % 2 else f"u{number}")


def test_a_recorder_for_each_request_gives_one_true_session_on_every_transport(store, tmp_path):
    with Server() as server, Nats(tmp_path / "nats") as broker, writing(store, broker.url):
        urls = {"file": os.environ["TURNLEDGER_DB"], "http": server.url, "nats": broker.url}
        for session, url in urls.items():
            serve_requests(url, session, fake := FakeModel())
            eventually(lambda s=session: s in store.session_ids() and b'"a13"' in list(store.export(s))[-1])
            rebuilt = [store.context(session, point.at) for point in points(store.events(session))]
            assert [context.messages for context in rebuilt] == [each["messages"] for each in fake.requests]
            assert {context.fidelity for context in rebuilt} == {"exact"}
            assert store.session(session).counts == {
                "constraint": 1,
                "config": 1,
                "message": 26,
                "compaction": 2,
            }
            assert store.session(session).gaps == 0

        with Recorder(server.url, session="http") as log:
            assert log.check(LOOK_UP)
            assert log.check(REFUND).violations[0].rule == "cap"
        with Recorder(broker.url, session="nats") as log:
            for call in (LOOK_UP, REFUND):
                assert not log.check(call)
                assert "rules are not known here" in log.check(call).reason
            # An earlier recorder may have said that this is the support agent.
            log.constraint(
                id="cap", kind="omission", call={"tool": "refund"}, applies_to={"agent": "support"}
            )
            assert (log.check(LOOK_UP).ok, log.check(REFUND).ok) == (True, False)
            log.describe(agent="sales")
            assert log.check(REFUND)


def test_the_guard_goes_on_from_an_earlier_recorder(fake, store):
    history = []
    for turn in range(6):
        with Recorder(os.environ["TURNLEDGER_DB"], session="s") as log:
            if turn == 0:
                log.constraint(id="r", kind="omission", text="Never say sorry.", reply="sorry")
            talk(log.wrap(fake, reinject_every=2), history, f"u{turn}")
    assert {context.fidelity for context in assert_rebuilt(store, log, fake.requests)} == {"exact"}
    assert sum("Reminder" in each["content"] for each in fake.requests[-1]["messages"]) == 2


def test_recording_reads_nothing_and_only_one_check_waits_for_a_silent_ledger(monkeypatch, fake):
    waits = []
    monkeypatch.setattr(stored.StoredSession, "_patience", lambda _: waits.append(1) or 0.01)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        logs = [Recorder(f"http://127.0.0.1:{silent.getsockname()[1]}", session=f"s{n}") for n in range(3)]
        for log in logs:
            talk(log.wrap(fake), [], "u1")
        assert waits == []
        assert all("has not answered" in log.check(LOOK_UP).reason for log in logs)
        assert waits == [1]


def test_a_request_whose_start_was_lost_makes_the_context_partial(fake, store, monkeypatch):
    with Recorder(os.environ["TURNLEDGER_DB"], session="s") as log:
        history = talk(log.wrap(fake), [], "u1")
        with monkeypatch.context() as patch:
            patch.setattr(log.tracker, "record", lambda *_, id: id)
            talk(log.wrap(fake), history, "u2")
        talk(log.wrap(fake), history, "u3")
    context = store.context("s")
    assert (context.fidelity, context.messages) == ("partial", [*history[:2], *history[3:]])


def test_calls_that_arrive_twice_change_nothing(fake, store, log, monkeypatch):
    sent = []
    monkeypatch.setattr(log.tracker, "record", lambda type, data, id: sent.append((id, type, data)) or id)
    history = talk(log.wrap(fake), [], "u1", "u2")
    talk(log.wrap(fake), [user("gist"), *history[2:]], "u3")
    events = [{"session": "s", "id": id, "type": type, "data": data} for id, type, data in sent]
    store.append(events[:3])
    store.append(events)
    once = list(store.export("s"))
    receipt = store.append(events)
    assert (receipt.stored, receipt.duplicates, receipt.rejected, list(store.export("s"))) == (0, 6, [], once)
    assert store.context("s").messages == [user("gist"), *history[2:], user("u3"), assistant("a3")]


@pytest.mark.parametrize("data", [{"request": {"items": [7]}}, {"reply": [{"type": "message"}]}, {"span": 1}])
def test_a_malformed_call_is_refused_alone(data, store):
    good = {"session": "s", "type": "message", "data": user("hi")}
    receipt = store.append([{"session": "s", "type": "model_call", "data": data}, good])
    assert (receipt.stored, [each.index for each in receipt.rejected]) == (1, [0])


def test_secrets_are_redacted_in_calls_and_ids_are_left_alone(fake, store):
    with Recorder(os.environ["TURNLEDGER_DB"], session="s", redact=Redactor([r"\d{4}"])) as log:
        fake.replies = [calls("c1234", pin="1234")]
        history = [*talk(log.wrap(fake), [system("PIN 1234")], "mine is 1234"), result("c1234", "1234!")]
        talk(log.wrap(fake), history, "again")
    assert all("1234" not in dumps(event.data).decode().replace("c1234", "") for event in store.events("s"))
    assert store.context("s", list(points(store.events("s")))[-1].at).fidelity == "exact"


def test_wrapping_loads_no_database_web_or_model_library():
    source = "import sys; from ledger.wrap import calls, check, stored; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", source], cwd=ROOT, env=os.environ, text=True
    ).split()
    assert not {"sqlalchemy", "fastapi", "litellm", "openai", "scipy", "api", "probes", "replayer"} & set(
        loaded
    )


def test_closing_does_not_wait_for_a_silent_ledger_to_time_out(monkeypatch, fake, tmp_path):
    monkeypatch.setattr("ledger.delivery.http.REPLY_SECONDS", 3600)
    monkeypatch.setattr("ledger.delivery.outbox.SILENCE_SECONDS", 0.01)

    async def handle(url, session):
        with Recorder(url, session=session, spool=tmp_path / "spool") as log:
            talk(log.wrap(fake), [], f"prompt of {session}")

    with socket.create_server(("127.0.0.1", 0)) as silent:
        for number in range(5):
            asyncio.run(handle(f"http://127.0.0.1:{silent.getsockname()[1]}", f"s{number}"))
        spooled = b"".join(file.read_bytes() for file in (tmp_path / "spool").rglob("*") if file.is_file())
    assert all(b"prompt of s%d" % number in spooled for number in range(5))
