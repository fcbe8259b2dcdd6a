"""One agent's process: `python -m tests.faults.agent NAME URL`.

Each line of its input says how many events it may have sent by now. Each line of its output says what
became of some: `acknowledged` or `unknown` with a range of numbers, or `refused` with the reason.
"""

import asyncio
import json
import logging
import random
import sys
import threading
import time

import nats

from ledger import Recorder
from ledger.errors import Unavailable
from tests.faults.events import SESSIONS, event_of, session_of

BURST = 60
PAUSE_SECONDS = 0.05


class Allowance(threading.Thread):
    events = 0

    def run(self):
        for line in sys.stdin:
            self.events = int(line)


def report(outcome, detail):
    print(json.dumps([outcome, detail]), flush=True)


def record(name, url, allowance):
    """Through `Recorder`, which goes on recording in an outage. Only `flush()` acknowledges."""
    sessions = [session_of(name, number) for number in range(SESSIONS)]
    logs = {session: Recorder(url, session=session) for session in sessions}
    sent = acknowledged = 0
    while allowance.is_alive():
        time.sleep(PAUSE_SECONDS)
        burst = range(sent, min(allowance.events, sent + random.randint(1, BURST)))
        for number in burst:
            logs[session_of(name, number)].record(*event_of(name, number))
        sent += len(burst)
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


async def publish(name, url, allowance):
    """With nats-py alone and without ids, so it must never send an event twice."""
    sent, client = 0, None
    while allowance.is_alive():
        await asyncio.sleep(PAUSE_SECONDS)
        burst = range(sent, min(allowance.events, sent + random.randint(1, BURST)))
        if not burst:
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
    else:
        record(name, url, allowance)
