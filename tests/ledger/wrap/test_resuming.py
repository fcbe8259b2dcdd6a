"""A second recorder that takes up a session."""

import os
import socket
import subprocess
import sys

import pytest

from ledger import Recorder
from ledger.destination import Destination
from ledger.rules import checker_at
from ledger.wrap import stored
from tests.support.chats import system, talk, user
from tests.support.nats import Nats, writing
from tests.support.providers import assert_rebuilt, shown
from tests.support.server import Server
from tests.support.services import ROOT, eventually

SESSION = "결제 #7?"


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
    assert store.context("s", rebuilt[4].at, "full").messages == [*history, user("after a compaction")]
    assert [rule.id for rule in checker_at(store.load("s")).rules] == ["no-rm"]


def test_a_ledger_that_does_not_answer_is_given_up(monkeypatch):
    monkeypatch.setattr(stored, "PATIENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert stored.stored_events(Destination.of(url), "s") is None


def test_wrapping_loads_no_database_web_or_model_library():
    source = "import sys; from ledger.wrap import calls, check, stored; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", source], cwd=ROOT, env=os.environ, text=True
    ).split()
    assert not {"sqlalchemy", "fastapi", "litellm", "openai", "scipy", "api", "probes", "replayer"} & set(
        loaded
    )
