"""The OTLP receiver."""

import gzip
import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from api.routes import traces
from ledger.traces.tables import waiting_sessions
from tests.support.chats import assistant, user
from tests.support.server import Server
from tests.support.services import eventually
from tests.support.spans import conversation, export, genai, openinference, protobuf, span, spans_of

HELLO = genai([user("My secret is xylophone.")], assistant("Hello."))
PROTOBUF = {"content-type": "application/x-protobuf"}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("form", ["x-protobuf", "json"])
def test_a_bad_span_is_refused_alone_in_every_encoding(form, packed, client, wiring):
    spans = [
        span(0, HELLO | {"gen_ai.input.messages": "not JSON"}),
        span(1, HELLO, session="a/b"),
        span(2, HELLO, spanId="0" * 16),
        span(
            3,
            HELLO
            | {"gen_ai.input.messages": '[{"role": "robot", "parts": [{"type": "text", "content": "x"}]}]'},
        ),
        span(4, HELLO),
    ]
    body = protobuf(spans) if form == "x-protobuf" else json.dumps(export(spans)).encode()
    headers = {"content-type": f"application/{form}"} | ({"content-encoding": "gzip"} if packed else {})
    answer = client.post("/v1/traces", content=gzip.compress(body) if packed else body, headers=headers)

    assert (answer.status_code, answer.headers["content-type"]) == (200, f"application/{form}")
    if form == "json":
        count, reasons = answer.json()["partialSuccess"].values()
    else:
        partial = ExportTraceServiceResponse.FromString(answer.content).partial_success
        count, reasons = partial.rejected_spans, partial.error_message
    assert (int(count), reasons.split(";")[0]) == (4, f"span {1:016x}: gen_ai.input.messages: not valid JSON")
    assert wiring.store.context("s").messages[-1] == assistant("Hello.")


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"", PROTOBUF, 200),
        (b"{}", {"content-type": "application/json; charset=utf-8"}, 200),
        (b"\xff\xff", PROTOBUF, 400),
        (b'{"resourceSpans": 7}', {"content-type": "application/json"}, 400),
        (b'{"session": "s"}', {"content-type": "application/json"}, 400),
        (b"plain", PROTOBUF | {"content-encoding": "gzip"}, 400),
        (gzip.compress(bytes(5000)), PROTOBUF | {"content-encoding": "gzip"}, 413),
        (b"{}", {"content-type": "text/plain"}, 415),
        (b"", PROTOBUF | {"content-encoding": "br"}, 415),
    ],
)
def test_a_body_that_cannot_be_used_is_refused_whole(body, headers, status, client, monkeypatch):
    monkeypatch.setattr(traces, "MAX_EVENTS_BODY", 4000)
    assert client.post("/v1/traces", content=body, headers=headers).status_code == status


def test_spans_without_content_are_counted_and_doctor_names_the_setting(client, cli, wiring):
    hidden = openinference([user("__REDACTED__")], assistant("__REDACTED__"))
    spans = [
        span(0, {"gen_ai.operation.name": "chat"}),
        span(1, {"gen_ai.operation.name": "chat"}),
        span(2, hidden),
    ]
    assert client.post("/v1/traces", json=export(spans)).json() == {}

    said = [each["detail"] for each in cli("doctor", "--json").json["findings"] if each["part"] == "traces"]
    assert [detail[0] for detail in said] == ["2", "1"]
    assert "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT" in said[0]
    assert "OPENINFERENCE_HIDE_INPUTS" in said[1]
    assert wiring.store.session_ids() == []


def test_erasure_reaches_spans_that_wait_and_sending_them_again_brings_nothing_back(client, cli, wiring):
    spans = [span(0, HELLO), span(1, genai([user("xylophone?"), user("Yes.")], assistant("xylophone!")))]
    for _ in range(2):
        client.post("/v1/traces", json=export(spans))
        assert cli("erase", "s", "--yes").code == 0
        assert waiting_sessions(wiring.store.database) == []
        assert b"xylophone" not in b"".join(wiring.store.export("s"))
    client.post(
        "/v1/traces", json=export([span(2, genai([user("Anew."), user("Yes.")], assistant("Fine.")))])
    )
    assert cli("verify", "s").code == 0


def test_a_server_that_is_killed_stores_the_spans_that_waited(store):
    spans = spans_of(conversation())
    with Server(token="a-token-of-ample-length", nats="off") as server:
        stranger = PROTOBUF | {"authorization": "Bearer wrong"}
        assert server.http.post("/v1/traces", content=protobuf(spans), headers=stranger).status_code == 401
        assert server.http.post("/v1/traces", content=protobuf(spans), headers=PROTOBUF).status_code == 200
        server.kill()
        server.start()
        eventually(lambda: store.session("s").counts.get("compaction") == 2)
    assert sum("span_id" in event.data for event in store.events("s")) == len(spans)
