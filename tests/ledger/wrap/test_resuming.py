"""A second recorder that takes up a session."""

import os
import socket
import subprocess
import sys

import pytest

from ledger import Recorder
from ledger.delivery.destination import Destination
from ledger.wrap import stored
from tests.support.chats import talk
from tests.support.nats import Nats, writing
from tests.support.providers import assert_rebuilt, contexts, shown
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


@pytest.mark.parametrize("resends", [True, False])
def test_through_nats_it_cannot_read_and_never_calls_a_wrong_context_exact(resends, fake, store, tmp_path):
    with Nats(tmp_path / "nats") as broker, writing(store, broker.url):
        with Recorder(broker.url, session="s") as log:
            history = talk(log.wrap(fake), [], "u1", "u2")
        with Recorder(broker.url, session="s") as again:
            talk(again.wrap(fake), history if resends else [], "u3")
            eventually(lambda: store.session_ids() and b'"a3"' in list(store.export("s"))[-1])
            last = contexts(store, again)[-1]
    assert (shown(last.model_dump()) == shown(fake.requests[-1])) == (last.fidelity == "exact") == resends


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
