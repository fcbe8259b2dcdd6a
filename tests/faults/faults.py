"""Each fault strikes, lasts until an agent has felt it, and is then repaired as an operator would."""

import random
import subprocess
from contextlib import contextmanager

import psutil

from tests.support.nats import create_stream
from tests.support.services import need


def writer_killed(deployment, load):
    server = deployment.servers[0]
    server.kill()
    load.until_refused("http")
    server.start()


def nats_killed(deployment, load):
    (nats,) = deployment.nodes
    nats.kill()
    load.until_refused("nats1")
    nats.start()


def writers_and_nats_killed(deployment, load):
    """NATS dies while it holds the only copy of acknowledged events."""
    for server in deployment.servers:
        server.kill()
    load.allow(load.step)
    load.until_settled("nats1", "nats2", "publisher")
    nats_killed(deployment, load)
    for server in deployment.servers:
        server.start()


def nats_leader_killed(deployment, load):
    leader = create_stream(deployment.nats_url).cluster.leader
    node = next(node for node in deployment.nodes if node.folder.name == leader)
    node.kill()
    load.allow(load.step)
    load.until_settled()
    node.start()


def postgresql_restarted(deployment, load):
    deployment.postgres.stop()  # Without a checkpoint, so it recovers as from a crash.
    load.until_refused("http")
    deployment.postgres.start()


def sqlite_out_of_space(deployment, load):
    with no_space(deployment.servers[0].process.pid, load.agents["database"].process.pid):
        load.until_refused("http")


def postgresql_out_of_space(deployment, load):
    postgres = deployment.postgres
    processes = [postmaster := psutil.Process(postgres.pid), *postmaster.children()]
    with no_space(*(process.pid for process in processes), user=postgres.user):
        load.until_refused("http")
    postgres.stop()  # It panics when it cannot write its log, and may have ended by itself.
    postgres.start()


def nats_out_of_space(deployment, load):
    (nats,) = deployment.nodes
    with no_space(nats.process.pid):
        load.until_refused("nats1")
    nats.kill()  # After a failed write, 2.9 can stop answering for good.
    nats.start()


def spool_out_of_space(deployment, load):
    """NATS is down, and the agent cannot write its spool either."""
    with no_space(load.agents["nats1"].process.pid):
        nats_killed(deployment, load)


@contextmanager
def no_space(*pids, user=None):
    """No file of these processes can be written past its first bytes. A write across that point is torn."""

    def limit(size):
        for pid in pids:  # One may have ended, so the exit code says nothing.
            command = [need("prlimit"), f"--pid={pid}", f"--fsize={size}:"]
            subprocess.run(command, user=user, capture_output=True)

    limit(random.randrange(1, 256))
    try:
        yield
    finally:
        limit("unlimited")


ON_ONE_NATS = [writer_killed, nats_killed, nats_out_of_space, writers_and_nats_killed, spool_out_of_space]
FAULTS = {
    "sqlite": [sqlite_out_of_space, *ON_ONE_NATS],
    "postgresql": [postgresql_restarted, postgresql_out_of_space, *ON_ONE_NATS],
    "cluster": [nats_leader_killed, writer_killed, postgresql_restarted],
}
