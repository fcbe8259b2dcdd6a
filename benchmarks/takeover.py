"""Two replicas on PostgreSQL and three NATS nodes: how long does storing pause when a process is killed?"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.pipeline import serving
from benchmarks.report import Figures, Row, seconds, typical
from ledger import Recorder
from ledger.store import Store
from ledger.stream.names import shard_of
from tests.support.nats import NatsCluster, count, create_stream
from tests.support.services import Postgres, eventually


def measure() -> Iterator[Row]:
    postgres = Postgres()
    try:
        pauses = typical(lambda: run(postgres.new_database()))
    finally:
        postgres.remove()
    yield Row("Pause after a replica is killed", pauses["replica"], "seconds", at_most=10)
    yield Row("Pause after the stream's leader is killed", pauses["leader"], "seconds")


def run(url: str) -> Figures:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        store, nats = stack.enter_context(Store(url)), stack.enter_context(NatsCluster(folder))
        replicas = [stack.enter_context(serving(url, nats=nats.url)) for _ in range(2)]
        sessions = {shard_of(f"s{number}"): f"s{number}" for number in range(200)}.values()
        logs = [stack.enter_context(Recorder(nats.url, name, spool=folder / "spool")) for name in sessions]

        def store_on_every_shard(after: Callable[[], None]) -> None:
            expected = count(store) + len(logs)
            after()
            for log in logs:
                log.message("user", "Go on.")
            eventually(lambda: count(store) >= expected, seconds=120)

        eventually(lambda: all("writing 8 of" in replica.log for replica in replicas))
        store_on_every_shard(lambda: None)
        figures = {"replica": seconds(store_on_every_shard, replicas[0].kill)}
        name = create_stream(nats.url).cluster.leader
        leader = next(node for node in nats.nodes if node.folder.name == name)
        return figures | {"leader": seconds(store_on_every_shard, leader.kill)}
