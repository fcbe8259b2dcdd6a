"""`serve` with NATS: the local server, SIGKILL, and what was refused."""

import asyncio
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import psutil
import pytest

from api.broker import broker, broker_destination, broker_status
from ledger.destination import spool_folder
from ledger.errors import BadInput
from ledger.settings import Settings
from ledger.stream.consumer import Message
from ledger.stream.intake import store_messages
from ledger.wiring import Wiring
from tests.support.nats import (
    Nats,
    contents,
    count,
    holds,
    publish,
    run_agent,
    waiting,
    with_jetstream,
)
from tests.support.server import Server
from tests.support.services import eventually, free_port, listening, need


@pytest.fixture
def local(monkeypatch, private_environment):
    """A ledger that is left to run its own nats-server, on a free port."""
    need("nats-server")
    monkeypatch.delenv("TURNLEDGER_NATS")
    monkeypatch.setenv("TURNLEDGER_NATS_PORT", str(free_port()))
    wiring = Wiring()
    with wiring.store:
        yield wiring


def local_url():
    return f"nats://127.0.0.1:{os.environ['TURNLEDGER_NATS_PORT']}"


def test_serve_runs_a_local_server_that_keeps_no_text_and_dies_with_it(local):
    run_agent("Recorder(args[0], 's').message('user', 'MARKER spooled')", local_url())
    with Server() as server:
        assert local_url() in server.log
        eventually(lambda: contents(local.store, "s") == ["MARKER spooled"])
        publish(local_url(), {"session": "s", "type": "other", "data": {"content": "MARKER live"}})
        eventually(lambda: count(local.store) == 2 and broker_status(local).messages == 0)
        [folder] = local.folder.glob("*-nats")
        eventually(lambda: not holds(b"MARKER", folder, spool_folder()))
        assert not any(path.stat().st_mode & 0o077 for path in folder.rglob("*"))
        server.kill()
        eventually(lambda: not listening(urlsplit(local_url()).port))
        assert broker_status(local).state == "off"


def test_a_local_server_is_started_again_and_stopped(local):
    with broker(local):
        publish(local_url(), b"1")
        [process] = [child for child in psutil.Process().children() if "--config" in child.cmdline()]
        process.kill()
        eventually(lambda: not process.is_running() and broker_status(local).state == "up")
        status = broker_status(local)
        assert status.messages == 1
        syncs = "sync_interval: always" in next(local.folder.glob("*-nats/server.conf")).read_text()
        assert syncs != status.version.startswith("2.9.")
    assert not listening(urlsplit(local_url()).port)


def test_a_second_serve_shares_the_local_server_and_takes_it_over(local):
    with ExitStack() as first:
        first.enter_context(broker(local))
        with broker(local) as news:
            assert "another `serve`" in news
            first.close()
            eventually(lambda: broker_status(local).state == "up")


def test_a_port_that_is_taken_is_left_to_its_owner(local):
    with socket.create_server(("127.0.0.1", urlsplit(local_url()).port)), broker(local) as news:
        assert "is taken" in news
        assert broker_destination(local).url != local_url()
        assert broker_status(local).state == "up"


def test_without_the_program_it_says_so(local, monkeypatch):
    monkeypatch.setattr("api.broker.find_program", lambda: None)
    with broker(local) as news:
        assert "nats-server is not installed" in news
        assert broker_status(local).state == "off"


def test_the_status_of_a_configured_server(tmp_path):
    with Nats(tmp_path / "nats") as nats:
        wiring = Wiring(Settings(nats=nats.url))
        with_jetstream(
            nats.url, lambda js: js.add_stream(name="TURNLEDGER", subjects=["turnledger.events.*"])
        )
        publish(nats.url, b"1", b"2")
        status = broker_status(wiring)
        assert (status.state, status.messages) == ("up", 2)
        assert status.oldest_seconds > 0
        assert "can lose events" in status.warning
    assert broker_status(wiring).state == "down"
    with pytest.raises(BadInput, match="TURNLEDGER_NATS"):
        broker_status(Wiring(Settings(nats="localhost:4222")))


def test_a_plain_publisher_loses_nothing_while_serve_is_killed(store, tmp_path):
    total, kills = 20_000, 3
    allowed = 0

    async def plain(jetstream):
        for start in range(0, total, 200):
            while start >= allowed:
                await asyncio.sleep(0.02)
            bodies = (
                {"session": f"s{n % 5}", "type": "other", "data": {"content": n}}
                for n in range(start, start + 200)
            )
            await asyncio.gather(
                *(jetstream.publish("turnledger.events.0", json.dumps(body).encode()) for body in bodies)
            )

    with Nats(tmp_path / "nats") as nats, Server(nats=nats.url) as server, ThreadPoolExecutor() as pool:
        publisher = pool.submit(with_jetstream, nats.url, plain)
        try:
            for _ in range(kills):
                enough, allowed = allowed + 1000, allowed + total // (kills + 1)
                eventually(lambda enough=enough: count(store) >= enough)
                server.kill()
                server.start()
        finally:
            allowed = total
        publisher.result()
        eventually(lambda: waiting(nats.url) == 0, seconds=120)
    for first in range(5):
        assert contents(store, f"s{first}") == list(range(first, total, 5))


def test_rejects_are_listed_shown_whole_and_cleared(store, client, cli):
    bodies = [b"\x1b[2J" + b"x" * 3000, b'{"session": "s", "type": "nope", "data": {}}']
    store_messages(
        store, [Message(f"k{n}", "turnledger.events.0", body, None, "") for n, body in enumerate(bodies)]
    )
    assert cli("rejects", "--json").json == client.get("/v1/rejects").json()
    assert client.get("/v1/rejects", params={"limit": 1}).json()["next"] == 1
    table = cli("rejects").out
    assert "type: must be one of" in table
    assert "\x1b" not in table
    assert cli("rejects", 1).out.encode() == client.get("/v1/rejects/1/body").content == bodies[0]
    assert (cli("rejects", 9).code, client.get("/v1/rejects/9/body").status_code) == (2, 404)
    assert cli("rejects", "--clear", "--json").json == {"deleted": 2}
    assert "Nothing" in cli("rejects").out
