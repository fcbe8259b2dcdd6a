import subprocess
import sys

import pytest

from ledger.errors import Unavailable
from ledger.store import Store
from ledger.store.locks import Locks
from ledger.stream.writer import Election
from tests.support.services import ROOT, eventually

HOLDER = """
import sys
from ledger.store import Database
from ledger.store.locks import Locks
locks = Locks(Database(sys.argv[1]))
print(locks.acquire("a"), flush=True)
input()
"""


@pytest.fixture
def database(postgres):
    with Store(postgres.new_database()) as store:
        yield store.database


def test_a_lock_has_one_holder(any_store):
    with Locks(any_store.database) as first, Locks(any_store.database) as second:
        assert [first.acquire("a"), first.acquire("a"), first.acquire("b")] == [True] * 3
        assert [second.acquire("a"), second.acquire("../c")] == [False, True]
        first.release("a")
        assert [second.acquire("a"), second.acquire("b")] == [True, False]
        first.close()
        eventually(lambda: second.acquire("b"))


def test_a_lock_is_free_once_its_holder_is_killed(any_store, db_url):
    command = [sys.executable, "-c", HOLDER, db_url]
    with (
        subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder,
        Locks(any_store.database) as locks,
    ):
        assert holder.stdout.readline() == b"True\n"
        assert not locks.acquire("a")
        holder.kill()
        eventually(lambda: locks.acquire("a"))


def test_a_holder_that_is_silent_past_its_lease_loses_its_locks_and_learns_it(database):
    with Locks(database, lease=0.5) as silent, Locks(database) as other:
        assert silent.acquire("a")
        eventually(lambda: other.acquire("a"))
        with pytest.raises(Unavailable):
            silent.check()
        assert not silent.acquire("a")


def test_writers_share_the_shards_and_take_over(database):
    holders = [Locks(database) for _ in range(3)]
    elections = [Election(locks) for locks in holders]
    assert len(elections[0].renew()) == 16
    for _ in range(3):
        shares = [election.renew() for election in elections]
    assert sorted(shard for share in shares for shard in share) == list(range(16))
    assert sorted(map(len, shares)) == [4, 6, 6]
    holders[0].close()
    eventually(lambda: [len(election.renew()) for election in elections[1:]] == [8, 8])
    for locks in holders:
        locks.close()


def test_postgresql_watches_for_a_lost_host_on_connections_that_lock_sessions_too(postgres):
    with Store(postgres.new_database()) as store, store.database.write() as connection:
        idle, interval, count = (
            int(connection.exec_driver_sql(f"SHOW tcp_keepalives_{name}").scalar())
            for name in ("idle", "interval", "count")
        )
    assert 0 < idle + interval * count <= 6
