"""One trace for each session and one span for each event, over OTLP. Encoding them is not timed."""

import hashlib
import json
import os
import sys
import time

import requests
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

BATCH = 500
HEADERS = {"Content-Type": "application/x-protobuf", "x-mlflow-experiment-id": "0"}

http = requests.Session()
http.trust_env = False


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
        http.post(f"{url}/v1/traces", data=body, headers=HEADERS).raise_for_status()
    return {"rate": len(events) / (time.perf_counter() - began)}


def timeline(url: str, session: str, count: int) -> dict[str, float]:
    began = time.perf_counter()
    answer = http.get(
        f"{url}/api/3.0/mlflow/traces/get", params={"trace_id": f"tr-{trace_id(session).hex()}"}
    )
    took = time.perf_counter() - began
    answer.raise_for_status()
    assert len(answer.json()["trace"]["spans"]) == count
    return {"timeline": took}


def main(url: str, events: list[dict] | None = None, run: int = 0, read: tuple = ()) -> dict[str, float]:
    return write(url, events, run) if events else timeline(url, *read)


if __name__ == "__main__":
    json.dump(main(**json.load(sys.stdin)), sys.stdout)
