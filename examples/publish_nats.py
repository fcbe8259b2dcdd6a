"""Record two events with nats-py alone. `turnledger serve` must have created the stream."""

import asyncio
import json
import os

import nats

EVENTS = [
    {"session": "from-nats", "id": "e1", "type": "message", "data": {"role": "user", "content": "Hello."}},
    {"session": "from-nats", "id": "e2", "type": "message", "data": {"role": "assistant", "content": "Hi."}},
]


async def main() -> None:
    client = await nats.connect(os.environ.get("TURNLEDGER_NATS", "nats://127.0.0.1:4222"))
    await client.jetstream().publish("turnledger.events.0", json.dumps(EVENTS).encode())
    await client.close()


asyncio.run(main())
