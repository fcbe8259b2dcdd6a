import os
import re
import threading

import pytest
from sqlalchemy import update

from api.demo import agent
from api.server.jobs import run_next
from ledger.clock import now
from probes import jobs as queue
from probes.jobs import jobs
from tests.support.model import calling, failure
from tests.support.server import Server
from tests.support.services import eventually

REPLAY = {"session": agent.SESSION, "at": 12, "samples": 6, "concurrency": 1}


@pytest.fixture
def session(model):
    model.script = lambda _: calling("install_package", name="memcached")
    agent.publish(os.environ["TURNLEDGER_DB"])


def job(http, id):
    return http.get(f"/v1/jobs/{id}").json()


def hold_at(model, number):
    """Make the model wait at one request, until the event that is returned is set."""
    released, answer = threading.Event(), model.script

    def script(request):
        if len(model.requests) == number:
            released.wait(120)
        return answer(request)

    model.script = script
    return released


def test_a_job_is_queued_and_then_run_once(db_url, session, wiring, client, model):
    accepted = client.post("/v1/replays", json=REPLAY)
    assert (accepted.status_code, accepted.json()["state"]) == (202, "queued")
    workers = [threading.Thread(target=run_next, args=(wiring,)) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    done = job(client, accepted.json()["id"])
    assert (done["state"], done["result"]["calls"], len(model.requests)) == ("done", 13, 13)


def test_a_failed_job_names_the_cause(session, wiring, client, model, cli):
    model.script = lambda _: failure(401)
    id = client.post("/v1/replays", json=REPLAY).json()["id"]
    run_next(wiring)
    assert job(client, id)["state"] == "failed"
    assert "API key" in job(client, id)["error"]
    assert re.search(f"{id} .* failed .*API key", cli("jobs").out, re.DOTALL)


def test_a_cancelled_job_stops_calling(db_url, session, wiring, client, model):
    released = hold_at(model, 3)
    id = client.post("/v1/replays", json=REPLAY).json()["id"]
    worker = threading.Thread(target=run_next, args=(wiring,))
    worker.start()
    eventually(lambda: len(model.requests) == 3 and job(client, id)["progress"])
    assert client.post(f"/v1/jobs/{id}/cancel").json()["state"] == "cancelled"
    worker.join()
    released.set()
    eventually(lambda: not any(thread.name == f"job {id}" for thread in threading.enumerate()))
    assert (job(client, id)["state"], len(model.requests)) == ("cancelled", 3)


def test_a_full_queue_refuses(session, client, monkeypatch):
    monkeypatch.setattr(queue, "MAX_QUEUED", 2)
    assert [client.post("/v1/replays", json=REPLAY).status_code for _ in range(3)] == [202, 202, 429]


def test_a_request_cannot_choose_the_endpoint(model, client):
    for field in ("api_base", "base_url", "api_key"):
        assert client.post("/v1/replays", json=REPLAY | {field: model.base}).status_code == 422


def set_lease(wiring, seconds):
    with wiring.store.database.write() as connection:
        connection.execute(update(jobs).values(lease=now(seconds)))


def test_another_replica_resumes_the_job_of_a_killed_one_within_its_budget(
    model, postgres, monkeypatch, request
):
    url = postgres.new_database()
    monkeypatch.setenv("TURNLEDGER_DB", url)
    agent.publish(url)
    released, second = hold_at(model, 5), request.getfixturevalue("wiring")
    with Server() as first:
        id = first.http.post("/v1/replays", json=REPLAY | {"fresh": True, "max_calls": 10}).json()["id"]
        eventually(lambda: len(model.requests) == 5, seconds=300)
        first.kill()
    released.set()
    set_lease(second, 3600)
    assert not run_next(second)
    set_lease(second, -1)
    assert run_next(second)
    result = queue.find(second, id).result
    assert (result["reused"], result["calls"], len(model.requests)) == (4, 10, 10)


def test_a_worker_that_lost_its_lease_cannot_end_the_job(session, wiring, client, model):
    released = threading.Event()
    model.script = lambda sent: released.wait(300) and failure(401)
    id = client.post("/v1/replays", json=REPLAY).json()["id"]
    stalled = threading.Thread(target=run_next, args=(wiring,))
    stalled.start()
    eventually(lambda: model.requests)
    with wiring.store.database.write() as connection:
        connection.execute(update(jobs).values(attempts=2))
    released.set()
    stalled.join()
    assert job(client, id)["state"] == "running"
