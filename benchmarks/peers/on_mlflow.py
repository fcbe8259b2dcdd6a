"""One trace for each session and one span for each event, over OTLP. Encoding them is not timed."""

import hashlib
import json
import os
import sys
import time
from urllib.request import ProxyHandler, Request, build_opener

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

BATCH = 500
HEADERS = {"Content-Type": "application/x-protobuf", "x-mlflow-experiment-id": "0"}
TIMELINES = {
    "REST API": "/api/3.0/mlflow/traces/get?trace_id=",
    "web app's route": "/ajax-api/3.0/mlflow/get-trace-artifact?request_id=",
}

direct = build_opener(ProxyHandler({}))


def trace_id(session: str, run: int = 0) -> bytes:
    return hashlib.sha256(f"{session} {run}".encode()).digest()[:16]


def write(url: str, events: list[dict], run: int = 0) -> dict[str, float]:
    bodies, roots = [], {}
    for start in range(0, len(events), BATCH):
        request = ExportTraceServiceRequest()
        spans = request.resource_spans.add().scope_spans.add().spans
        for sent in events[start : start + BATCH]:
            session, id, now = sent["session"], os.urandom(8), time.time_ns()
            span = spans.add(trace_id=trace_id(session, run), span_id=id, name=sent["type"])
            span.parent_span_id, span.start_time_unix_nano, span.end_time_unix_nano = (
                roots.get(session, b""),
                now,
                now,
            )
            span.attributes.add(key="event").value.string_value = json.dumps(sent, separators=(",", ":"))
            roots.setdefault(session, id)
        bodies.append(request.SerializeToString())
    began = time.perf_counter()
    for body in bodies:
        direct.open(Request(f"{url}/v1/traces", body, HEADERS)).close()
    return {"rate": len(events) / (time.perf_counter() - began)}


def timeline(url: str, session: str, count: int) -> dict[str, float]:
    figures, trace = {}, f"tr-{trace_id(session).hex()}"
    for name, path in TIMELINES.items():
        began = time.perf_counter()
        with direct.open(url + path + trace) as answer:
            body = answer.read()
        figures[name] = time.perf_counter() - began
        document = json.loads(body)
        assert len(document.get("trace", document)["spans"]) == count
    return figures


def main(url: str, events: list[dict] | None = None, run: int = 0, read: tuple = ()) -> dict[str, float]:
    return write(url, events, run) if events else timeline(url, *read)


if __name__ == "__main__":
    json.dump(main(**json.load(sys.stdin)), sys.stdout)
