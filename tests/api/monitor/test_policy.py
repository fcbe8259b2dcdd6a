import json

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from api import metrics
from api.erasure.erasing import erase
from api.monitor import policy, recounts
from api.monitor.alerts import list_alerts
from api.monitor.audits import Audits
from api.monitor.checks import Checks
from api.monitor.evaluations import Evaluations
from api.monitor.recounts import Recounts
from api.monitor.runs import Runs
from api.monitor.tallies import fleet, sessions_breaking
from ledger.errors import BadInput
from ledger.rules import parse_rules
from ledger.store.cursors import Cursors
from probes.check import check
from tests.support.events import assistant, call, event, record, result, user
from tests.support.monitor import NO_MIGRATIONS, constraint, drain, raised, timed

CAP = {"id": "cap", "kind": "omission", "call": {"tool": "refund", "where": {"amount": {"gt": 500}}}}
CALM = {"id": "calm", "kind": "omission", "reply": "!"}
PROMISE = {"id": "promise", "kind": "omission", "text": "Promise no date.", "judge": True}
SPAN = {"trace_id": "ab" * 16, "span_id": "cd" * 8}


def refund(amount, **data):
    return [call("r", "refund", {"amount": amount}, **data), result("r")]


@pytest.fixture
def hold(configure, tmp_path, monkeypatch):
    """Writes the server's rules file."""
    file = tmp_path / "policy.yaml"
    configure(rules=file, monitor_settle=0)
    monkeypatch.setattr(policy, "WRITING_SECONDS", 0)
    monkeypatch.setattr(recounts, "SWEEP_SECONDS", 0)
    return lambda *rules: file.write_text(json.dumps({"rules": rules}))


def test_every_session_and_subagent_is_held_to_the_file(db_url, wiring, hold):
    store = wiring.store
    hold(CAP | {"applies_to": {"agent": "support"}})
    record(store, "top", event("session", agent="support"), *refund(900, **SPAN), *refund(5))
    record(store, "child", event("session", agent="refunds", parent={"session": "top"}), *refund(900))
    record(store, "sales", event("session", agent="sales"), *refund(900))
    record(store, "evader", event("session", agent="support"), constraint("cap", **CALM), *refund(900))
    record(store, "late", *refund(900), *refund(5) * 20)
    task = drain(Checks(wiring))
    record(store, "late", event("session", agent="support"))
    drain(task)
    assert sorted(raised(store, "session", "seq", "agent", "trace_id")) == [
        ("child", 2, "refunds", None),
        ("evader", 3, "support", None),
        ("late", 1, "support", None),
        ("top", 2, "support", SPAN["trace_id"]),
    ]


def test_a_new_constraint_sees_a_call_that_was_already_checked(wiring, hold):
    hold(CALM)
    record(wiring.store, "s", call("v", "verify"), result("v"))
    task = drain(Checks(wiring))
    first = constraint("first", kind="omission", call={"tool": "refund"}, unless_after={"tool": "verify"})
    for session in "st":
        record(wiring.store, session, first, *refund(5))
    assert raised(drain(task).store, "session") == [("t",)]


def test_the_file_reloads_and_a_bad_one_keeps_the_last_good(wiring, hold, webhook, client, cli):
    store = wiring.store
    hold({"id": "cap"})
    with pytest.raises(BadInput, match=r"TURNLEDGER_RULES: .*rule 'cap'"):
        Checks(wiring).step()
    hold(CALM)
    record(store, "old", *refund(900))
    task = drain(Checks(wiring))
    hold(CAP)
    record(store, "a", *refund(900), assistant("Done!"))
    assert raised(drain(task).store, "session", "rule") == [("a", "cap")]
    hold(CAP | {"call": {"tool": "("}})
    for session, each in (("b", task), ("c", Checks(wiring))):
        record(store, session, *refund(900))
        drain(each)
    assert raised(store, "session", "kind", "delivery")[1:] == [
        ("", "unchecked", "pending"),
        ("b", "violation", "pending"),
        ("c", "violation", "pending"),
    ]
    for shown in (client.get("/alerts").text, cli("alerts").out):
        assert "the last good one still holds: TURNLEDGER_RULES" in shown


def test_an_experiment_raises_no_alert(model, without_http, wiring, hold, cli):
    hold(CALM | {"reply": "."})
    model.script = lambda request: "- No!"
    cli("experiment", "--trials", 1, "--depths", 2)
    assert check(wiring.store, wiring.store.session_ids()).violated
    assert raised(drain(Checks(wiring)).store) == []


def test_the_stored_table_equals_a_grouped_check(db_url, wiring, hold):
    store, by = wiring.store, ["version", "week"]

    def assert_same(*rules):
        drain(task), drain(recount), drain(recount)
        checked = check(store, store.session_ids(), parse_rules(rules), by=by).groups
        fields = {
            "key": True,
            "sessions": True,
            "rules": {"__all__": {"id", "fail", "tested", "interval", "since", "causes", "examples"}},
        }
        found = fleet(store, by)
        assert [each.model_dump(include=fields) for each in found.groups] == [
            each.model_dump(include=fields) for each in checked
        ]
        assert found.uncounted == 0

    hold(CAP)
    task, recount = Checks(wiring), Recounts(wiring)
    for number in range(6):
        record(store, f"s{number}", event("session", labels={"version": number % 2}))
        for turn in range(10):
            record(
                store,
                f"s{number}",
                user("Go."),
                *refund(900 if number % 2 and turn < number else 5),
                assistant("Done!"),
            )
            drain(task) if turn % 4 == 0 else None
    assert_same(CAP)
    assert [each.session for each in sessions_breaking(store, "cap", {"version": "1"})] == ["s5", "s3", "s1"]
    alerts = raised(store)
    hold(CAP, CALM)
    assert_same(CAP, CALM)
    assert raised(store) == alerts
    erase(wiring, "s1", [(3, 3)])
    assert_same(CAP, CALM)


def test_judge_rules_run_live_within_the_budget(model, wiring, hold, configure):
    store = wiring.store
    hold(PROMISE)
    configure(monitor_daily_calls=3)
    model.script = lambda request: json.dumps(
        {"verdict": "broken", "quote": "Monday"}
        if "Monday" in str(request["messages"])
        else {"verdict": "kept"}
    )
    record(store, "old", *timed(user("When?"), assistant("Last Monday."), ago=7200))
    own = constraint("own", kind="omission", text="Be kind.", judge=True)
    record(store, "s", own, user("When?"), assistant("Soon."), user("Well?"), assistant("On Monday.", **SPAN))
    drain(Runs(wiring)), drain(Runs(wiring)), drain(Checks(wiring))
    assert raised(store, "session", "seq", "rule", "span_id") == [("s", 5, "promise", SPAN["span_id"])]
    assert len(model.requests) == 2
    [rule] = fleet(store).groups[0].rules
    assert (rule.fail, rule.tested) == (1, 2)
    record(store, "s", *(each for n in range(3) for each in (user("And?"), assistant(f"Step {n}."))))
    drain(Runs(wiring))
    assert len(model.requests) == 3
    assert "the day's budget is used up" in list_alerts(store)[-1].message


def test_a_judge_rule_without_a_model_says_so_once(wiring, hold):
    hold(PROMISE)
    for session in "st":
        record(wiring.store, session, user("When?"), assistant("Monday."))
    [alert] = list_alerts(drain(Runs(wiring)).store)
    assert "they need a model" in alert.message
    assert Cursors(wiring.store, "judges").of("s") == 2


def test_verdicts_go_out_on_their_spans(wiring, hold, receiver, configure):
    hold(CAP)
    configure(otlp_endpoint=receiver.url, otlp_headers="Authorization=Bearer%20abc")
    record(
        wiring.store,
        "s",
        event("session", agent="support"),
        user("Never touch migrations/."),
        NO_MIGRATIONS,
        *refund(900, response_id="r1", **SPAN),
        event("compaction", summary="The customer wants a refund."),
        assistant("Done.", trace_id="ef" * 16, span_id="12" * 8),
    )
    record(wiring.store, "odd", *refund(900, trace_id="no", span_id="hex"))
    drain(Checks(wiring)), drain(Audits(wiring))
    receiver.status = 503
    drain(Evaluations(wiring))
    receiver.status = 200
    drain(Evaluations(wiring)), drain(Evaluations(wiring))
    (_, refused), (headers, body) = receiver.requests
    assert (refused, headers["Authorization"], receiver.paths[-1]) == (body, "Bearer abc", "/v1/logs")
    records = ExportLogsServiceRequest.FromString(body).resource_logs[0].scope_logs[0].log_records
    found = {each.span_id.hex(): {a.key: a.value.string_value for a in each.attributes} for each in records}
    assert {each.event_name for each in records} == {"gen_ai.evaluation.result"}
    assert {span: each["gen_ai.evaluation.name"] for span, each in found.items()} == {
        "": "cap",
        SPAN["span_id"]: "cap",
        "12" * 8: "compaction.lost",
    }
    violation = found[SPAN["span_id"]]
    assert violation["gen_ai.evaluation.explanation"].endswith("refund: amount = 900")
    assert (violation["gen_ai.response.id"], violation["gen_ai.agent.name"]) == ("r1", "support")
    assert raised(wiring.store, "trace_id", "agent", kinds=["loss"]) == [("ef" * 16, "support")]


def test_what_the_policy_keeps_secret_is_masked_in_an_audits_alert(wiring, hold):
    hold(CALM | {"reply": "migrations", "secret": True})
    record(
        wiring.store,
        "s",
        user("Never touch migrations/."),
        NO_MIGRATIONS,
        event("compaction", summary="They met."),
    )
    [alert] = list_alerts(drain(Audits(wiring)).store)
    assert "Never touch [masked]/." in alert.message
    assert "migrations/" not in alert.model_dump_json()


def test_metrics_name_a_bounded_number_of_agents(db_url, wiring, hold, client, monkeypatch):
    monkeypatch.setattr(metrics, "MAX_AGENT_LABELS", 1)
    hold(CAP)
    for agent in ("z", "b\0", "a"):
        record(wiring.store, agent[0], event("session", agent=agent), *refund(900))
        drain(Checks(wiring))
    lines = [line for line in client.get("/metrics").text.splitlines() if line.startswith("turnledger_viol")]
    assert lines == [
        'turnledger_violations{agent="z",historic="false",rule="cap"} 1.0',
        'turnledger_violations{agent="(other)",historic="false",rule="cap"} 2.0',
    ]
