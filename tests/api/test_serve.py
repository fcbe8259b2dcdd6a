"""The real process."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import psutil

from api.http.limits import MAX_EVENTS_BODY, MAX_OTHER_BODY, MAX_STREAMS, MIB
from api.tokens import Scope, create_token, revoke_token
from ledger.events import MAX_BATCH_EVENTS
from ledger.search.index import blocks
from tests.support.events import event, in_session, record, user
from tests.support.server import Server
from tests.support.services import eventually, need

STREAM = "/v1/sessions/s/stream"
EVENT = b'{"session":"s","type":"other","data":%b}'


def messages(response):
    for line in response.iter_lines():
        if line.startswith("id: "):
            id = int(line[4:])
        elif line.startswith("data: "):
            document = json.loads(line[6:])
            assert document["seq"] == id
            yield id, document["data"].get("content")


def test_a_stream_shows_what_any_process_appends_and_ends_with_its_token(any_store):
    record(any_store, "s", user("one"), user("two\n\ndata: forged"))
    token = create_token(any_store.database, "viewer", [Scope.READ])
    viewer = {"Authorization": f"Bearer {token.token}"}
    with Server(token="t") as server:
        with server.http.stream("GET", STREAM, params={"type": "message"}, headers=viewer) as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            live = messages(response)
            assert [next(live), next(live)] == [(1, "one"), (2, "two\n\ndata: forged")]
            record(any_store, "s", event("other"), user("from another replica"))
            assert next(live) == (4, "from another replica")
            server.http.post("/v1/events", json=in_session("s", user("from this one")))
            assert next(live) == (5, "from this one")
            revoke_token(any_store.database, token.id)
            assert list(live) == []
        with server.http.stream("GET", STREAM, headers={"Last-Event-ID": "4"}) as resumed:
            assert next(messages(resumed)) == (5, "from this one")
        with any_store.database.read() as connection:
            eventually(lambda: connection.execute(blocks.select()).all())


def test_sigterm_finishes_requests_ends_streams_and_stops_the_broker(store):
    need("nats-server")
    record(store, "s", user("one"))
    with Server(nats="", nats_port=0) as server, ThreadPoolExecutor() as pool:
        eventually(lambda: "turnledger_lag_seconds 0" in server.http.get("/metrics").text)
        server.http.get("/v1/search", params={"q": "private words"})
        children = psutil.Process(server.process.pid).children()
        with (
            closing(socket.create_connection(("127.0.0.1", server.port))) as slow,
            server.http.stream("GET", STREAM) as stream,
        ):
            body = EVENT % b"{}"
            head = (
                b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d"
            )
            slow.sendall(head % len(body) + b"\r\n\r\n")
            assert b"100 Continue" in slow.recv(1000)
            stopping = pool.submit(server.stop)
            assert list(messages(stream)) == [(1, "one")]
            slow.sendall(body)
            assert b"200 OK" in slow.recv(1000)
        assert stopping.result() == 0
        lines = [json.loads(line) for line in server.log.splitlines()]
    assert children
    assert not any(child.is_running() for child in children)
    assert store.session("s").events == 2
    assert lines[-1]["message"] == "stopped"
    assert {line["level"] for line in lines} == {"info"}
    assert any(line.get("path") == "/v1/search" and line["status"] == 200 for line in lines)
    assert "private" not in str(lines)


def test_without_a_token_it_does_not_listen_beyond_loopback(cli):
    outcome = cli("serve", "--host", "0.0.0.0", "--port", "0")
    assert (outcome.code, "TURNLEDGER_TOKEN" in outcome.err) == (2, True)


def test_a_port_in_use_is_one_clear_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", "--port", taken.getsockname()[1])
    assert (outcome.code, "choose another" in outcome.err) == (2, True)


def array(element, count):
    return b"[" + (element + b",") * (count - 1) + element + b"]"


def test_input_past_each_limit_is_refused_under_a_memory_cap(store):
    record(store, "s", user("one"))
    with Server(prefix=[need("prlimit"), "--as=1000000000"]) as server:

        def post(content, path="/v1/events", type="application/json"):
            return server.http.post(path, content=content, headers={"content-type": type})

        assert post(b" " * (MAX_EVENTS_BODY + 1)).status_code == 413
        assert post(b" " * MIB for _ in range(100)).status_code == 413
        assert post(b" " * (MAX_OTHER_BODY + 1), "/v1/jobs/1/cancel").status_code == 413
        assert post(array(b"[]", 25_000_000)).status_code == 413
        assert post(EVENT % array(b'{"a":{}}', 7_000_000)).status_code == 413
        assert post(b"[" * 70 * MIB).status_code == 413
        assert post(array(b"0", MAX_BATCH_EVENTS + 1)).status_code == 413
        assert post(array(b"x", 3_900_000)).status_code == 413
        assert post(b"0\n" * 30_000_000, type="application/x-ndjson").status_code == 413
        assert "64 MiB" in post(EVENT % (b'"%b"' % (b"x" * 65 * MIB))).json()["rejected"][0]["reason"]
        assert "nested" in post(EVENT % (b"[" * 10**6 + b"]" * 10**6)).text
        assert post(EVENT % (b'"%b"' % (b"1,2,3,4," * 8 * (MIB - 1)))).json()["stored"] == 1
        for part in ("events", "export", "verify"):
            assert server.http.get(f"/v1/sessions/s/{part}").status_code == 200
        many = httpx.Client(base_url=server.url, limits=httpx.Limits(max_connections=None), timeout=60)
        with many, ExitStack() as held:
            streams = [
                held.enter_context(many.stream("GET", f"{STREAM}?after=2")) for _ in range(MAX_STREAMS + 1)
            ]
            assert [stream.status_code for stream in streams] == [200] * MAX_STREAMS + [429]
        eventually(lambda: "turnledger_open_streams 0" in server.http.get("/metrics").text)
