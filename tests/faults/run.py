"""One round for each fault: the agents send, the fault strikes in mid-flow, and the services catch up."""

import random
import time
from contextlib import closing
from dataclasses import dataclass

from nats.errors import Error as NatsError

from ledger.store import Store
from ledger.traces.tables import waiting_sessions
from tests.faults.check import check
from tests.faults.deployment import deployed
from tests.faults.load import PATIENCE, Load
from tests.support.nats import count, waiting
from tests.support.services import eventually

STEPS = 5
"""A round's events come in steps: three around the strike, and up to two while the fault lasts."""


@dataclass
class Result:
    sent: int
    acknowledged: int
    stored: int
    problems: dict[str, list]


def run(layout, folder, events, faults):
    with deployed(layout, folder) as deployment, closing(Load(deployment)) as load:
        each = -(-events // len(load.agents))
        load.step = max(1, each // len(faults) // STEPS)
        load.allow(1)
        load.until_settled()  # Now each agent knows its ledger.
        for done, fault in enumerate(faults, 1):
            start = load.allowed
            load.allow(3 * load.step)
            load.until_settled(random.choice(["nats1", "http"]), events=start + random.randint(1, load.step))
            fault(deployment, load)
            repaired = time.monotonic()
            load.allow(max(0, each * done // len(faults) - load.allowed))
            load.until_settled()
            _until_drained(deployment.nats_url)
            name, seconds = fault.__name__.replace("_", " "), time.monotonic() - repaired
            print(f"{done:4}/{len(faults)}  {name:<26} caught up in {seconds:4.1f} s", flush=True)
        acknowledged = {name: agent.acknowledged for name, agent in load.agents.items()}
        with Store(deployment.database_url) as store:
            eventually(lambda: not waiting_sessions(store.database), PATIENCE)
            return Result(
                sent=load.allowed * len(load.agents),
                acknowledged=sum(map(len, acknowledged.values())),
                stored=count(store),
                problems=check(store, acknowledged, deployment.odd),
            )


def _until_drained(url):
    deadline = time.monotonic() + PATIENCE
    while True:
        time.sleep(0.1)  # Each look is a new connection.
        try:
            if not (left := waiting(url)):
                return
        except (NatsError, OSError) as error:
            left = repr(error)
        assert time.monotonic() < deadline, f"the stream did not drain; the last look gave {left}"
