"""The jobs that a release stored, one finished and one queued of each kind, still open, render and run."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from api.server.jobs import run_next
from tests.release.jobs import script

KINDS = {
    "audit",
    "check",
    "decay",
    "experiment",
    "explanation",
    "gate",
    "generate_probes",
    "probes",
    "replay",
}
DUMPS = sorted(Path(__file__).parent.glob("*/jobs.sql"))


@pytest.fixture(params=DUMPS, ids=lambda dump: dump.parent.name)
def released(request, model, without_http, tmp_path, monkeypatch):
    model.script = script
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(request.param.read_text(encoding="utf-8"))
    monkeypatch.setenv("TURNLEDGER_DB", f"sqlite:///{tmp_path}/old.db")


def jobs_by_kind(client, state):
    listed = [job for job in client.get("/v1/jobs").json()["items"] if job["state"] == state]
    return {job["kind"]: client.get(f"/v1/jobs/{job['id']}").json() for job in listed}


def test_finished_jobs_open_and_render(released, client, cli):
    done = jobs_by_kind(client, "done")
    assert set(done) == KINDS
    assert done["replay"]["result"]["verdict"] == "fail"
    for job in done.values():
        assert cli("jobs", job["id"], "--json").json["result"] == job["result"]
        for page in (f"/jobs/{job['id']}", f"/jobs/{job['id']}/report"):
            assert client.get(page).status_code == 200, job["kind"]
    assert "pip install redis" in client.get(f"/jobs/{done['replay']['id']}").text


def test_queued_jobs_run_and_give_the_fields_that_they_gave(released, wiring, client):
    done, queued = jobs_by_kind(client, "done"), jobs_by_kind(client, "queued")
    assert set(queued) == KINDS
    while run_next(wiring):
        pass
    for kind, job in queued.items():
        ran = client.get(f"/v1/jobs/{job['id']}").json()
        assert (kind, ran["state"], ran["error"]) == (kind, "done", None)
        assert list(fields_lost(done[kind]["result"], ran["result"], kind)) == []
        assert client.get(f"/jobs/{job['id']}").status_code == 200, kind


def fields_lost(old, new, path):
    if isinstance(old, list) and isinstance(new, list) and old and new:
        yield from fields_lost(old[0], new[0], f"{path}[]")
    elif isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            yield from fields_lost(value, new[name], f"{path}.{name}") if name in new else [f"{path}.{name}"]
