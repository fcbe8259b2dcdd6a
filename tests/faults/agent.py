"""One agent's process: `python -m tests.faults.agent NAME URL`.

Each line of its input says how many events it may have sent by now. Each line of its output says what
became of some: `acknowledged` or `unknown` with a range of numbers, or `refused` with the reason.
"""

import asyncio
import json
import logging
import os
import random
import signal
import sys
import threading
import time

import nats

from ledger import Recorder
from ledger.errors import Unavailable
from ledger.stream.names import LEDGER_HEADER
from tests.faults.events import SESSIONS, call_of, event_of, session_of

BURST = 60
PAUSE_SECONDS = 0.05


class Allowance(threading.Thread):
    events = 0

    def run(self):
        for line in os.fdopen(0):  # Not `sys.stdin`, whose lock a forked child would inherit.
            self.events = int(line)


def report(outcome, detail):
    print(json.dumps([outcome, detail]), flush=True)


def record(name, url, allowance):
    """Through `Recorder`, which goes on recording in an outage. Only `flush()` acknowledges."""
    sessions = [session_of(name, number) for number in range(SESSIONS)]
    logs = {session: Recorder(url, session=session) for session in sessions}

    def directly(burst):
        for number in burst:
            logs[session_of(name, number)].record(*event_of(name, number))

    def for_each_request(burst):
        for number in burst:
            with Recorder(url, session=session_of(name, number)) as log:
                log.record(*event_of(name, number))

    def in_a_child(burst):
        """It ends at once, in one of the ways that run no exit handler."""
        if not (child := os.fork()):
            directly(burst)
            time.sleep(random.choice([0, 0, 0.02]))
            os.kill(os.getpid(), random.choice([signal.SIGKILL, signal.SIGTERM])) if burst[
                0
            ] % 3 else os._exit(0)
        os.waitpid(child, 0)

    send = {"requests": for_each_request, "children": in_a_child}.get(name, directly)
    sent = acknowledged = 0
    while allowance.is_alive():
        time.sleep(PAUSE_SECONDS)
        if burst := next_burst(sent, allowance):
            send(burst)
            sent = burst.stop
        if acknowledged < sent:
            try:
                for log in logs.values():
                    log.flush(timeout=0.25)
            except Unavailable as error:
                if "has not taken every event yet" not in str(error):  # That is only slow.
                    report("refused", str(error))
            else:
                report("acknowledged", [acknowledged, sent])
                acknowledged = sent


def export_spans(url, allowance):
    """As an OTLP exporter, which sends a batch again until it is taken, with its spans in any order."""
    import httpx

    from tests.support.spans import genai, protobuf, span

    client, sent = httpx.Client(headers={"Content-Type": "application/x-protobuf"}, trust_env=False), 0
    while allowance.is_alive():
        time.sleep(PAUSE_SECONDS)
        if not (burst := next_burst(sent, allowance)):
            continue
        spans = [span(n, genai(*call_of(n)[1:]), call_of(n)[0]) for n in random.sample(burst, len(burst))]
        try:
            answer = client.post(f"{url}/v1/traces", content=protobuf(spans), timeout=30).raise_for_status()
        except httpx.HTTPError as error:
            report("refused", repr(error))
            time.sleep(0.25)
        else:
            client.headers[LEDGER_HEADER] = answer.headers[LEDGER_HEADER]
            report("acknowledged", [sent, sent := burst.stop])


def next_burst(sent, allowance):
    return range(sent, min(allowance.events, sent + random.randint(1, BURST)))


async def publish(name, url, allowance):
    """With nats-py alone and without ids, so it must never send an event twice."""
    sent, client = 0, None
    while allowance.is_alive():
        await asyncio.sleep(PAUSE_SECONDS)
        if not (burst := next_burst(sent, allowance)):
            continue
        events = [
            dict(zip(("session", "type", "data"), (session_of(name, n), *event_of(name, n)), strict=True))
            for n in burst
        ]
        try:
            client = client or await nats.connect(
                url.split(","), allow_reconnect=False, max_reconnect_attempts=1, reconnect_time_wait=0
            )
            await client.jetstream(timeout=2).stream_info("TURNLEDGER")  # Or an outage would use up events.
            sent = burst.stop
            await client.jetstream(timeout=2).publish("turnledger.events.0", json.dumps(events).encode())
        except (nats.errors.Error, OSError) as error:
            report("refused", repr(error))
            if sent == burst.stop:
                report("unknown", [burst.start, burst.stop])
            if client and not client.is_connected:
                client = None
            await asyncio.sleep(0.25)
        else:
            report("acknowledged", [burst.start, burst.stop])


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)  # Outages are expected, and are reported above.
    name, url = sys.argv[1:]
    allowance = Allowance(daemon=True)
    allowance.start()
    if name == "publisher":
        asyncio.run(publish(name, url, allowance))
    elif name == "otlp":
        export_spans(url, allowance)
    else:
        record(name, url, allowance)
