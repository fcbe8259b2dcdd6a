import hmac
import json
import threading
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from api.monitor import webhook as sending
from api.monitor.alerts import alerts
from api.monitor.checks import Checks
from api.monitor.webhook import Webhook
from api.throttle import IngestRate, Stopped, Throttle
from ledger.store import Receipt
from tests.support.events import call, event, in_session, record, result, user
from tests.support.monitor import NO_MIGRATIONS, drain, raised
from tests.support.server import Server
from tests.support.services import eventually


def violation(n):
    return [call(f"c{n}", "edit", {"path": "migrations/1.sql"}), result(f"c{n}")]


def violate(wiring, session="s", times=1):
    record(wiring.store, session, NO_MIGRATIONS, *(each for n in range(times) for each in violation(n)))
    drain(Checks(wiring))


def test_the_route_the_command_and_the_metrics_agree(db_url, wiring, client, cli):
    violate(wiring, "a", times=2)
    violate(wiring, "b")
    record(wiring.store, "unread", NO_MIGRATIONS)
    assert client.get("/v1/alerts").json() == cli("alerts", "--json").json
    first = client.get("/v1/alerts?session=a&kind=violation&limit=1").json()
    rest = client.get(f"/v1/alerts?session=a&after={first['next']}").json()
    assert ([each["seq"] for each in first["items"] + rest["items"]], rest["next"]) == ([2, 4], None)
    assert client.get("/v1/sessions/a/monitoring").json() == cli("monitoring", "a", "--json").json
    assert "no-migrations" in cli("alerts", "b", "--kind", "Violation").out
    assert "5 of 5" in cli("monitoring", "a").out
    metrics = client.get("/metrics").text
    assert 'turnledger_alerts{historic="false",kind="violation"} 3.0' in metrics
    assert 'turnledger_monitor_backlog{task="checks"} 1.0' in metrics


def test_bad_filters_are_refused(client, cli):
    assert client.get("/v1/alerts?kind=other").status_code == 422
    assert client.get("/v1/alerts?session=%00").status_code == 404
    assert client.get("/v1/alerts/stream?session=nobody").status_code == 404
    assert "the kinds are violation" in cli("alerts", "--kind", "other").err


def test_the_webhook_gets_signed_batches_whose_text_is_inert(wiring, webhook, configure):
    configure(webhook_secret="key")
    violate(wiring, "<!channel>", times=60)
    drain(Webhook(wiring))
    drain(Webhook(wiring))
    assert (len(webhook.requests), [each["id"] for each in webhook.alerts]) == (2, list(range(1, 61)))
    headers, body = webhook.requests[0]
    moment, digest = (part.partition("=")[2] for part in headers["Turnledger-Signature"].split(","))
    assert digest == hmac.new(b"key", f"{moment}.".encode() + body, "sha256").hexdigest()
    assert json.loads(body)["text"].startswith("&lt;!channel&gt; #2: ")


@pytest.mark.parametrize("status", [500, 307])
def test_a_refused_alert_is_sent_again_later(db_url, wiring, webhook, caplog, status):
    violate(wiring)
    webhook.status = status
    drain(Webhook(wiring))
    assert (len(webhook.requests), raised(wiring.store, "delivery")) == (1, [("pending",)])
    assert [str(status) in each.message and "s3cret" not in each.message for each in caplog.records] == [True]
    with wiring.store.database.write() as connection:
        connection.execute(update(alerts).values(due=""))
    webhook.status = 200
    drain(Webhook(wiring))
    assert (len(webhook.alerts), raised(wiring.store, "delivery")) == (1, [("delivered",)])


def test_delivery_is_abandoned_in_the_end(wiring, webhook, monkeypatch):
    monkeypatch.setattr(sending, "GIVE_UP_SECONDS", 0)
    violate(wiring)
    webhook.status = 404
    assert raised(drain(Webhook(wiring)).store, "delivery") == [("abandoned",)]


def test_work_gives_way_to_heavy_ingest_and_to_a_stop(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 100.0, thread_time=lambda: 0.0)
    monkeypatch.setattr("api.throttle.time", clock)
    load, stop = IngestRate(), threading.Event()
    load.note(Receipt(stored=5))
    quiet = load.share
    load.note(Receipt(stored=5000))
    assert load.share < quiet / 10
    throttle = Throttle(load, stop, while_paused=stop.set)
    throttle()
    clock.thread_time = lambda: 0.03
    with pytest.raises(Stopped):
        throttle()


def test_two_replicas_report_once_and_one_takes_over(postgres, webhook, configure):
    def post(server, *events):
        assert server.http.post("/v1/events", json=in_session("s", *events)).json()["rejected"] == []

    configure(db=postgres.new_database(), monitor_settle=0)
    with Server() as first:
        post(first, user("Never touch migrations/."), NO_MIGRATIONS, *violation(1))
        eventually(lambda: webhook.alerts)
        with Server() as second, second.http.stream("GET", "/v1/alerts/stream?after=1") as stream:
            post(second, *violation(2))
            eventually(lambda: 'delivery="delivered"} 2.0' in second.http.get("/metrics").text)
            first.kill()
            post(second, event("compaction", summary="We are adding a cache."), *violation(3))
            eventually(lambda: len(webhook.alerts) >= 4)
            lines = (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: "))
            assert [next(lines)["id"] for _ in range(3)] == [each["id"] for each in webhook.alerts[1:]]
            assert second.stop() == 0
    found = sorted((each["seq"], each["kind"]) for each in webhook.alerts)
    assert found == [(3, "violation"), (5, "violation"), (7, "loss"), (8, "violation")]
