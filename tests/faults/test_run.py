"""`make faults` in short."""

import shutil

import pytest

from tests.faults.faults import (
    FAULTS,
    nats_frozen,
    postgresql_out_of_space,
    postgresql_restarted,
    sqlite_locked,
    writer_killed,
)
from tests.faults.run import run
from tests.support.services import need

SHORT = {
    "sqlite": [
        fault for fault in FAULTS["sqlite"] if fault not in (nats_frozen, sqlite_locked)
    ],  # Those only wait.
    "postgresql": [postgresql_restarted, postgresql_out_of_space, writer_killed],
}


@pytest.mark.parametrize("layout", SHORT)
def test_nothing_acknowledged_is_lost_duplicated_or_reordered(layout, tmp_path):
    need("prlimit")
    result = run(layout, tmp_path, 2400, SHORT[layout])
    assert result.problems == {}
    assert result.sent == 2400
    assert result.stored >= result.acknowledged > 2100  # Only the plain publisher may get no answer.


def test_a_fault_that_does_lose_events_is_reported(tmp_path):
    def nats_loses_its_disk(deployment, load):
        (nats,), (server,) = deployment.nodes, deployment.servers
        server.kill()
        load.allow(load.step)
        load.until_settled("nats1")
        nats.kill()
        shutil.rmtree(nats.folder / "jetstream")
        nats.start()
        server.start()

    result = run("sqlite", tmp_path, 400, [nats_loses_its_disk])
    assert {("nats1", number) for number in range(31, 41)} <= set(result.problems["lost"])
