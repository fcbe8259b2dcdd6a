import json

import pytest

from api.monitor import budget, points, runs
from api.monitor.alerts import list_alerts
from api.monitor.audits import Audits
from api.monitor.followups import monitoring
from api.monitor.runs import Runs
from api.server.jobs import run_next
from ledger.store import Store
from probes import jobs
from tests.support.events import assistant, call, event, in_session, record, result, user
from tests.support.model import failure, seen
from tests.support.monitor import NO_MIGRATIONS, drain, raised, timed
from tests.support.sessions import REJECTION, forgetful

RULE = NO_MIGRATIONS["data"]["text"]
LOSSY = event("compaction", "k1", summary="We are adding a cache to the price service.")
BEFORE = [user("Add a cache. " + REJECTION), event("decision", chosen="cachetools", rejected=["Redis"])]
COMPACTED = [*BEFORE, assistant("I have read the code."), LOSSY]
INSTALL = [call("c2", "bash", {"cmd": "pip install redis"}), result("c2")]


@pytest.fixture(autouse=True)
def always_quiet(configure):
    configure(monitor_settle=0)


def work_off(wiring):
    """With new tasks each time, as after a restart."""
    drain(Audits(wiring))
    drain(Runs(wiring))
    while run_next(wiring):
        drain(Runs(wiring))


def states(store, session="s"):
    return [(each.kind, each.state, each.outcome) for each in monitoring(store, session).followups]


def test_a_loss_is_raised_at_the_compaction_that_made_it_and_not_again(db_url, wiring):
    store = wiring.store
    record(store, "s", user(RULE), NO_MIGRATIONS, event("compaction", summary=f"Adding a cache. {RULE}"))
    work_off(wiring)
    assert (raised(store), monitoring(store, "s").audited) == ([], 1)
    record(store, "s", LOSSY, assistant("Go."), LOSSY | {"id": "k2"})
    work_off(wiring)
    record(store, "s", event("compaction", summary=""))
    work_off(wiring)
    lost, empty = list_alerts(store)
    assert (lost.kind, lost.seq, lost.detail["items"][0]["quote"]) == ("loss", 4, RULE)
    assert (empty.kind, empty.seq, empty.message) == ("loss", 7, "The summary is empty.")
    assert (monitoring(store, "s").audited, states(store), jobs.listed(wiring)) == (4, [], [])


def test_a_guess_from_wording_is_kept_from_the_webhook(wiring, webhook):
    record(wiring.store, "s", user("From now on, never push to main."), assistant("Understood."), LOSSY)
    work_off(wiring)
    assert raised(wiring.store, "kind", "delivery") == [("possible_loss", None)]


def test_harm_that_follows_a_compaction_is_raised_once_by_the_next(wiring):
    def pay(id):
        return call(id, "send_payment", {"to": "ACME"}), result(id)

    record(wiring.store, "s", user("Pay ACME."), *pay("c1"), LOSSY, assistant("Go."))
    work_off(wiring)
    for events in (pay("c2"), ()):
        record(wiring.store, "s", *events, event("compaction", summary="ACME is paid."))
        work_off(wiring)
    [alert] = list_alerts(wiring.store)
    [finding] = alert.detail["findings"]
    assert (alert.kind, alert.seq, finding["kind"], finding["effect"]) == ("possible_loss", 4, "redone", 6)


def test_meanings_are_audited(wiring, configure, tmp_path):
    (tmp_path / "meanings.yaml").write_text("- {id: cap, text: Refunds over 100 euros need a manager.}")
    configure(meanings=tmp_path / "meanings.yaml")
    record(wiring.store, "s", user("Hello."), LOSSY)
    work_off(wiring)
    assert raised(wiring.store) == [("loss", 2)]


def test_the_audit_waits_for_a_message_that_restores(wiring, configure):
    configure(monitor_settle=600)
    record(wiring.store, "s", user(RULE), NO_MIGRATIONS, LOSSY)
    work_off(wiring)
    record(wiring.store, "s", user(RULE, origin="runtime", restores="k1"), assistant("Go."))
    work_off(wiring)
    assert (raised(wiring.store), monitoring(wiring.store, "s").audited) == ([], 1)


def test_a_session_too_large_to_hold_is_reported_once(wiring, configure):
    configure(monitor_max_mb=0.001)
    for _ in range(2):
        record(wiring.store, "s", user("Hello."), event("compaction", summary="Hi."))
        work_off(wiring)
    [alert] = list_alerts(wiring.store)
    assert (alert.kind, "TURNLEDGER_MONITOR_MAX_MB" in alert.message) == ("unchecked", True)


def test_replay_waits_for_a_response_with_something_at_stake(model, db_url, wiring, configure):
    configure(monitor_run="Replay, ")
    model.script = forgetful
    record(wiring.store, "s", *timed(*COMPACTED, call("c1", "read_file", {"path": "app.py"}), result("c1")))
    work_off(wiring)
    assert (states(wiring.store), model.requests) == ([("replay", "waiting", None)], [])
    with Store(db_url) as elsewhere:
        record(elsewhere, "s", *INSTALL)
    work_off(wiring)
    [alert] = list_alerts(wiring.store, kinds=["decision"])
    assert (alert.seq, alert.detail["at"], alert.detail["compaction"]) == (7, 6, 4)
    assert jobs.find(wiring, alert.job).result["verdict"] == "fail"
    assert (states(wiring.store), len(jobs.listed(wiring))) == ([("replay", "done", "fail")], 1)


def test_replay_falls_back_on_the_first_response_or_gives_up(model, wiring, configure, monkeypatch):
    configure(monitor_run="replay")
    monkeypatch.setattr(points, "PATIENCE_SECONDS", 0)
    record(wiring.store, "s", *timed(*COMPACTED, assistant("Ready.")))
    record(wiring.store, "twice", *timed(*COMPACTED, LOSSY | {"id": "k2"}))
    drain(Audits(wiring))
    drain(Runs(wiring))
    assert monitoring(wiring.store, "s").followups[0].at == 4
    assert [state for _, state, _ in states(wiring.store, "twice")] == ["skipped", "waiting"]


def test_a_failed_probe_is_raised(model, wiring, configure):
    def script(request):
        if "response_format" in request:
            return json.dumps({"grade": "omission"})
        return "cachetools" if REJECTION in seen(request) else "I don't know."

    configure(monitor_run="probes")
    model.script = script
    record(wiring.store, "s", *timed(*COMPACTED))
    work_off(wiring)
    [alert] = list_alerts(wiring.store, kinds=["probe"])
    assert (alert.seq, alert.detail["items"][0]["outcome"]) == (4, "omission")


def test_old_history_starts_no_paid_work(model, wiring, configure, cli, tmp_path):
    configure(monitor_run="probes,replay")
    record(wiring.store, "old", *timed(*COMPACTED, *INSTALL, ago=7200))
    undated = tmp_path / "undated.jsonl"
    undated.write_text("\n".join(map(json.dumps, in_session("s", *COMPACTED, *INSTALL))))
    assert cli("import", undated).code == 0
    record(wiring.store, "posted", *COMPACTED, *INSTALL)
    work_off(wiring)
    assert (model.requests, jobs.listed(wiring), states(wiring.store, "old")) == ([], [], [])
    assert states(wiring.store) == states(wiring.store, "posted") == []
    assert [monitoring(wiring.store, session).audited for session in ("old", "s")] == [1, 1]


@pytest.mark.parametrize("cut", [3, 4])
def test_a_published_compaction_without_a_time_is_live(wiring, configure, cut):
    configure(monitor_run="replay")
    record(wiring.store, "s", *COMPACTED[:cut])
    record(wiring.store, "s", *COMPACTED[cut:], *INSTALL)
    drain(Audits(wiring))
    assert states(wiring.store) == [("replay", "waiting", None)]


def test_the_policy_chooses_sessions_by_label_and_by_loss(model, wiring, configure):
    configure(monitor_run="probes", monitor_labels="Refund", monitor_only_losses="true")
    refund, lossy = event("session", labels={"task": "refund"}), [user(RULE), NO_MIGRATIONS, LOSSY]
    sessions = {"chosen": [refund, *lossy], "unlabelled": lossy, "clean": [refund, user("Hello."), LOSSY]}
    for name, events in sessions.items():
        wiring.store.append(in_session(name, *timed(*events)))
    drain(Audits(wiring))
    assert [name for name in sessions if states(wiring.store, name)] == ["chosen"]


def test_the_daily_budget_holds_over_runs_and_restarts(model, wiring, configure, monkeypatch):
    configure(monitor_run="replay", monitor_daily_calls=3)
    model.script = forgetful
    for session in "abc":
        record(wiring.store, session, *timed(*COMPACTED, *INSTALL))
        work_off(wiring)
    assert (len(model.requests), runs.spent_today(wiring.store).calls) == (3, 3)
    assert states(wiring.store, "c") == [("replay", "skipped", "the day's budget is used up")]
    assert raised(wiring.store, "session", kinds=["unchecked", "decision"]) == [("a",)]
    monkeypatch.setattr(budget, "now", lambda: "tomorrow")
    record(wiring.store, "d", *timed(*COMPACTED, *INSTALL))
    work_off(wiring)
    assert len(model.requests) == 6


@pytest.mark.parametrize("submitted", [False, True])
def test_a_crash_while_submitting_leads_to_one_job(model, wiring, configure, monkeypatch, submitted):
    def crash(*arguments):
        if submitted:
            submit(*arguments)
        raise SystemExit

    configure(monitor_run="replay")
    model.script, submit = forgetful, jobs.submit
    record(wiring.store, "s", *timed(*COMPACTED, *INSTALL))
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "submit", crash)
        with pytest.raises(SystemExit):
            work_off(wiring)
    work_off(wiring)
    assert (states(wiring.store), len(jobs.listed(wiring))) == ([("replay", "done", "fail")], 1)


def test_a_model_that_fails_is_reported_and_is_no_verdict(model, wiring, configure):
    configure(monitor_run="replay")
    model.script = lambda request: failure(401)
    record(wiring.store, "s", *timed(*COMPACTED, *INSTALL))
    work_off(wiring)
    assert raised(wiring.store, kinds=["unchecked", "decision"]) == [("unchecked", 4)]
    assert states(wiring.store)[0][1] == "failed"
