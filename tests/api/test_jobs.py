import threading

import pytest

from api.demo import agent
from api.jobs import queue
from api.jobs.runner import run_next
from tests.support.model import calling, failure
from tests.support.server import Server
from tests.support.services import eventually

REPLAY = {"session": agent.SESSION, "at": 12, "samples": 6, "concurrency": 1}


@pytest.fixture
def session(model, db_url):
    model.script = lambda _: calling("install_package", name="memcached")
    agent.publish(db_url)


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


def test_a_job_is_queued_and_then_run_once(session, wiring, client, model):
    accepted = client.post("/v1/replays", json=REPLAY)
    assert (accepted.status_code, accepted.json()["state"]) == (202, "queued")
    workers = [threading.Thread(target=run_next, args=(wiring,)) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    done = job(client, accepted.json()["id"])
    assert (done["state"], done["result"]["calls"], len(model.requests)) == ("done", 13, 13)


def test_a_failed_job_names_the_cause(session, wiring, client, model):
    model.script = lambda _: failure(401)
    id = client.post("/v1/replays", json=REPLAY).json()["id"]
    run_next(wiring)
    assert job(client, id)["state"] == "failed"
    assert "API key" in job(client, id)["error"]


def test_a_cancelled_job_stops_calling(session, wiring, client, model):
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


@pytest.mark.parametrize("field", ["api_base", "base_url", "api_key"])
def test_a_request_cannot_choose_the_endpoint(model, client, field):
    assert client.post("/v1/replays", json=REPLAY | {field: model.base}).status_code == 422


def test_another_replica_resumes_the_job_of_a_killed_one_within_its_budget(model, postgres, monkeypatch):
    url = postgres.new_database()
    monkeypatch.setenv("TURNLEDGER_DB", url)
    agent.publish(url)
    released = hold_at(model, 5)
    with Server() as first:
        id = first.http.post("/v1/replays", json=REPLAY | {"fresh": True, "max_calls": 10}).json()["id"]
        eventually(lambda: len(model.requests) == 5)
        first.kill()
    released.set()
    with Server() as second:
        eventually(lambda: job(second.http, id)["state"] == "done")
        result = job(second.http, id)["result"]
    assert (result["reused"], result["calls"], len(model.requests)) == (4, 10, 10)
