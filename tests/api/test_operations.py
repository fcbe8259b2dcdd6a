import subprocess

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from ledger.store import Store
from ledger.store.verify import verify
from replayer.samples import Spent, charge
from tests.support.events import event, in_session, record, user
from tests.support.model import failure
from tests.support.services import free_port, need


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def states(outcome):
    return {finding["part"]: finding["state"] for finding in outcome.json["findings"]}


def test_metrics_tell_of_gaps_rejects_and_spend(db_url, client, wiring):
    before = scrape(client)
    client.post("/v1/events", json=[*in_session("s", user("hi") | {"producer": "p", "n": 4}), "junk"])
    client.get("/v1/sessions/s")
    charge(wiring.store.database, "commands", "openai/m", Spent(1, 0.25))
    after = scrape(client)
    rejected = ("turnledger_received_events_total", "rejected")
    assert after[rejected] - before.get(rejected, 0) == 1
    names = ("events", "gaps", "rejects", "spend_dollars_total", "model_calls_total")
    assert [after[(f"turnledger_{name}",)] for name in names] == [1, 3, 0, 0.25, 1]
    assert after["turnledger_http_requests_total", "GET", "/v1/sessions/{session}", "200"] >= 1


def test_readiness_follows_the_database_and_liveness_does_not(postgres, monkeypatch, request):
    server, _, name = postgres.new_database().rpartition("/")
    monkeypatch.setenv("TURNLEDGER_DB", f"{server}/{name}")
    monkeypatch.setenv("TURNLEDGER_TOKEN", "t")
    client = request.getfixturevalue("client")
    client.headers["Authorization"] = "Bearer t"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute(
            f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{name}'"
        )
        statuses = [client.get(path).status_code for path in ("/healthz", "/readyz", "/v1/sessions")]
        assert statuses == [200, 503, 503]
        assert str(postgres.port) not in client.get("/readyz").text
        assert scrape(client)["turnledger_source_up", "ledger"] == 0
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert client.head("/readyz").status_code == 200


def test_a_backup_during_a_write_holds_what_was_committed(any_store, cli, tmp_path, request):
    record(any_store, "s", user("kept"), event("compaction", summary="short"))
    file = tmp_path / "my 'backup'.db"
    with any_store.database.write() as connection:
        connection.exec_driver_sql("UPDATE sessions SET events = 99")
        assert cli("backup", file).code == 0
    url = f"sqlite:///{file}"
    if not any_store.database.file:
        postgres = request.getfixturevalue("postgres")
        url = postgres.new_database()
        subprocess.run([need("pg_restore", postgres.bin), "-d", url, file], check=True)
    with Store(url) as restored:
        assert (verify(restored).ok, restored.session("s").events) == (True, 2)
    assert file.stat().st_mode & 0o077 == 0


def test_a_backup_replaces_nothing(store, cli, tmp_path):
    record(store, "s", user("kept"))
    assert "exists" in cli("backup", store.database.file).err
    assert "no folder" in cli("backup", tmp_path / "missing" / "copy.db").err
    assert verify(store).events == 1


def test_doctor_warns_of_a_postgresql_that_does_not_sync(postgres, cli, monkeypatch):
    monkeypatch.setenv("TURNLEDGER_DB", postgres.new_database())
    outcome = cli("doctor", "--json")
    assert (outcome.code, states(outcome)["database"]) == (0, "warning")
    assert "fsync is off" in outcome.out


def test_doctor_asks_the_model_every_time(model, cli):
    healthy = cli("doctor", "--json")
    assert healthy.code == 0
    assert states(healthy) == {"database": "ok", "access": "ok", "nats": "skipped", "model": "ok"}
    model.script = lambda request: failure(401, "bad key")
    sick = cli("doctor")
    assert (sick.code, "no valid API key" in sick.out, len(model.requests)) == (1, True, 2)


@pytest.mark.parametrize(
    ("part", "setting", "url"),
    [
        ("database", "DB", "postgresql://me:hunter2@127.0.0.1:{}/x"),
        ("nats", "NATS", "nats://me:hunter2@127.0.0.1:{}"),
    ],
)
def test_doctor_names_the_part_that_is_down_without_its_password(cli, monkeypatch, part, setting, url):
    monkeypatch.setenv(f"TURNLEDGER_{setting}", url.format(free_port()))
    outcome = cli("doctor", "--json")
    assert (outcome.code, states(outcome)[part]) == (1, "failed")
    assert "hunter2" not in outcome.out + outcome.err


def test_doctor_warns_of_a_database_that_others_can_read(store, cli):
    store.database.file.chmod(0o644)
    assert "chmod 600" in cli("doctor").out
