"""Each fault strikes, lasts until an agent has felt it, and is then repaired as an operator would."""

import os
import random
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress

import psutil
import psycopg

from ledger.codec import dumps
from ledger.stream.names import shard_of
from tests.support.nats import create_stream, publish
from tests.support.odd_events import odd_event
from tests.support.services import eventually, need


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


def nats_frozen(deployment, load):
    with deployment.nodes[0].frozen():
        load.until_refused("nats1")


def sqlite_locked(deployment, load):
    with closing(sqlite3.connect(deployment.folder / "ledger.db", timeout=60)) as stuck:
        stuck.execute("BEGIN IMMEDIATE")
        load.until_refused("http")


def postgresql_frozen(deployment, load):
    (postmaster := psutil.Process(deployment.postgres.pid)).suspend()
    processes = [postmaster, *postmaster.children()]
    try:
        _signal(processes, signal.SIGSTOP)
        load.until_refused("http")
    finally:
        _signal(processes, signal.SIGCONT)


def postgresql_read_only(deployment, load):
    """As after a failover to a standby."""
    with psycopg.connect(deployment.database_url, autocommit=True) as admin:
        for state in ("on", "off"):
            admin.execute(f"ALTER SYSTEM SET default_transaction_read_only = {state}")
            admin.execute("SELECT pg_reload_conf()")
            if state == "on":
                load.until_refused("http")


def odd_events(deployment, load):
    """Valid but odd events, a broken header, and an invalid event, on the agents' own shards."""
    events = [odd_event(random, "odd-0", os.urandom(8).hex()) for _ in range(20)]
    deployment.nodes[0].publish_raw(b"junk\r\n\r\n", dumps(events[:10]))
    publish(deployment.nats_url, dumps([{"session": "odd-0"}, *events[10:15]]), shard=shard_of("nats1-0"))
    deployment.odd += 1
    assert deployment.servers[0].http.post("/v1/events", content=dumps(events[15:])).json()["stored"] == 5


def another_ledger_takes_over(deployment, load):
    """While ours is down, it gets our port and our NATS."""
    ours, *replicas = deployment.servers
    for server in deployment.servers:
        server.kill()
    settings, refusals = ours.env, ours.log.count("belongs to another ledger")
    ours.env = settings | {"TURNLEDGER_DB": f"sqlite:///{deployment.folder}/another.db"}
    ours.start()
    load.until_refused("http")
    eventually(lambda: ours.log.count("belongs to another ledger") > refusals)
    eventually(lambda: "another ledger" in load.agents["http"].reason)
    ours.kill()
    ours.env = settings
    for server in (ours, *replicas):
        server.start()


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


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
ON_ONE_NATS += [nats_frozen, odd_events, another_ledger_takes_over]
FAULTS = {
    "sqlite": [sqlite_out_of_space, sqlite_locked, *ON_ONE_NATS],
    "postgresql": [
        postgresql_restarted,
        postgresql_out_of_space,
        postgresql_frozen,
        postgresql_read_only,
        *ON_ONE_NATS,
    ],
    "cluster": [nats_leader_killed, writer_killed, postgresql_restarted],
}
