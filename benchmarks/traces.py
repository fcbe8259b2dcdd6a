"""OTLP ingest beside MLflow's, of model calls that each carry a history of 50 messages.

Both servers get the same protobuf bodies, one at a time, from 50 agents that take turns. The calls that
build each history up are sent first and are not timed. After that a window slides, so every request drops
two messages as it adds two. The time runs until every call can be read.
"""

import json
import random
import string
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import httpx
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks import peers
from benchmarks.pipeline import serving
from benchmarks.report import Figures, Row, typical
from ledger.store import Store
from tests.support.services import eventually

SESSIONS, CALLS, HISTORY, MESSAGE_BYTES, BATCH = 50, 40, 50, 1000, 100
OPENING = HISTORY // 2
HEADERS = {"content-type": "application/x-protobuf", "x-mlflow-experiment-id": "0"}


def bodies(message_bytes: int = MESSAGE_BYTES) -> tuple[list[bytes], list[bytes]]:
    """The requests that open the sessions, and those that are timed."""
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(5000)]

    def message(role: str) -> dict[str, object]:
        text = " ".join(chance.choices(words, k=message_bytes // 4))[:message_bytes]
        return {"role": role, "parts": [{"type": "text", "content": text}]}

    histories, spans = [list[object]() for _ in range(SESSIONS)], []
    for _ in range(OPENING + CALLS):
        for session, history in enumerate(histories):
            history += [message("user"), message("assistant")]
            spans.append(
                {
                    "gen_ai.operation.name": "chat",
                    "gen_ai.request.model": "m",
                    "gen_ai.conversation.id": f"s{session}",
                    "gen_ai.input.messages": json.dumps(history[-HISTORY - 1 : -1]),
                    "gen_ai.output.messages": json.dumps(history[-1:]),
                }
            )
    opening = OPENING * SESSIONS
    return list(encoded(spans[:opening], chance)), list(encoded(spans[opening:], chance))


def encoded(spans: list[dict[str, str]], chance: random.Random) -> Iterator[bytes]:
    for start in range(0, len(spans), BATCH):
        request = ExportTraceServiceRequest()
        listed = request.resource_spans.add().scope_spans.add().spans
        for attributes in spans[start : start + BATCH]:
            span = listed.add(trace_id=chance.randbytes(16), span_id=chance.randbytes(8), name="chat m")
            span.start_time_unix_nano = span.end_time_unix_nano = time.time_ns()
            for name, value in attributes.items():
                span.attributes.add(key=name).value.string_value = value
        yield request.SerializeToString()


def rate(url: str, opening: list[bytes], timed: list[bytes], is_stored: Callable[[], bool]) -> float:
    with httpx.Client(base_url=url, headers=HEADERS, timeout=600, trust_env=False) as client:
        for body in opening:
            client.post("/v1/traces", content=body).raise_for_status()
        began = time.perf_counter()
        for body in timed:
            client.post("/v1/traces", content=body).raise_for_status()
        eventually(is_stored, seconds=600)
        return SESSIONS * CALLS / (time.perf_counter() - began)


def ours(opening: list[bytes], timed: list[bytes]) -> Figures:
    def is_stored() -> bool:
        return sum(info.counts["message"] for info in store.sessions()) == 2 * SESSIONS * (OPENING + CALLS)

    with tempfile.TemporaryDirectory() as folder:
        with Store(url := f"sqlite:///{folder}/ledger.db") as store, serving(url, nats="off") as server:
            took = rate(server.url, opening, timed, is_stored)
        return {"rate": took, "disk": Path(folder, "ledger.db").stat().st_size}


def theirs(opening: list[bytes], timed: list[bytes]) -> Figures:
    """MLflow has stored a request's spans when it answers."""
    with tempfile.TemporaryDirectory() as folder:
        with peers.mlflow_server(folder) as (url, _):
            took = rate(url, opening, timed, lambda: True)
        return {"rate": took, "disk": Path(folder, "mlflow.db").stat().st_size}


def measure() -> Iterator[Row]:
    peers.install("mlflow")
    sent = bodies()
    got, peer = typical(lambda: ours(*sent)), typical(lambda: theirs(*sent))
    title = f"OTLP calls with {HISTORY} messages each"
    yield Row(f"{title}: ingest", got["rate"], "per second", ("MLflow", peer["rate"]), at_least=3)
    yield Row(f"{title}: disk", got["disk"], "bytes", ("MLflow", peer["disk"]), at_most=1 / 5)
