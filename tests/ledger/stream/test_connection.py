import asyncio
import time
from contextlib import suppress

import pytest
from nats.errors import ConnectionClosedError

from ledger.destination import Destination
from ledger.errors import Unavailable
from ledger.stream.connection import run_once
from tests.support.nats import Nats


def test_work_ends_when_the_server_dies_with_data_still_to_be_sent(tmp_path):
    async def work(connection):
        nats.kill()
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline:  # As the writer does, it keeps trying.
            with suppress(ConnectionClosedError):
                await connection.client.publish("subject", b"unsent")
            await asyncio.sleep(0)

    with Nats(tmp_path) as nats, pytest.raises(Unavailable):
        run_once(Destination.of(nats.url), work)
