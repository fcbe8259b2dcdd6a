import json
import random

import pytest
from sqlalchemy import event as hooks
from sqlalchemy import update

from api.erasure.erasing import erase
from api.monitor import checks, follow, limits, watch
from api.monitor.alerts import list_alerts
from api.monitor.audits import Audits
from api.monitor.checks import Checks
from api.monitor.followups import monitoring
from ledger.errors import BadInput
from ledger.store.rows import events
from probes.check import check
from tests.support.events import assistant, call, event, in_session, record, result, user
from tests.support.monitor import NO_MIGRATIONS, constraint, drain, raised, timed

RUN_TESTS = constraint("test", kind="commission", call={"arguments": "pytest"}, after={"tool": "edit"})
ASK = constraint("ask", kind="approval", call={"tool": "refund"})
EDIT = {"path": "migrations/1.sql"}


@pytest.fixture(autouse=True)
def never_quiet(configure):
    configure(monitor_settle=600)


def turns(count, words="Go on."):
    return [each for _ in range(count) for each in (user(words), assistant("Done."))]


def test_a_violation_is_raised_once_across_looks_and_restarts(db_url, wiring):
    store, task = wiring.store, Checks(wiring)
    record(store, "s", user("Never touch migrations/."), NO_MIGRATIONS, call("c1", "edit", {"path": "a"}))
    assert raised(drain(task).store) == []
    record(store, "s", result("c1"), call("c2", "edit", {"path": "migrations/ \0 sk-" + "a1" * 20}))
    drain(task)
    record(store, "s", result("c2"))
    drain(Checks(wiring))
    drain(task)
    [alert] = list_alerts(store)
    assert (alert.kind, alert.seq, alert.rule, alert.historic) == ("violation", 5, "no-migrations", False)
    assert alert.detail["cause"] == "ignored"
    assert "migrations/" in alert.detail["quote"]
    assert "a1a1a1" not in alert.model_dump_json()
    assert monitoring(store, "s").checked == 6


def test_sessions_without_constraints_or_compactions_are_not_read(db_url, wiring):
    record(wiring.store, "plain", *turns(3, 'a "constraint"'))
    statements = []
    hooks.listen(
        wiring.store.database.engine, "before_cursor_execute", lambda *args: statements.append(args[2])
    )
    drain(Checks(wiring))
    drain(Audits(wiring))
    assert len(statements) == 3  # Who is behind, for each task, and which audits are out of date.
    assert not any("FROM events" in each for each in statements)


def test_a_response_that_arrives_in_pieces_is_not_blamed_early(wiring, configure):
    store, task = wiring.store, Checks(wiring)
    pieces = [RUN_TESTS, ASK, user("Fix it."), call("c1", "edit"), result("c1"), assistant("Now the tests.")]
    pieces += [call("c2", "bash", {"cmd": "pytest"}), result("c2"), call("c3", "refund"), result("c3")]
    pieces += [event("approval", state="granted", call_id="c3"), call("c4", "edit"), result("c4")]
    for piece in [*pieces, assistant("Done.")]:
        record(store, "s", piece)
        drain(task)
    assert (raised(store), monitoring(store, "s").checked) == ([], 13)
    configure(monitor_settle=0)
    drain(Checks(wiring))
    assert raised(store, "rule", "seq") == [("test", 14)]


@pytest.mark.parametrize("seed", range(4))
def test_live_checks_agree_with_check_however_events_are_batched(wiring, monkeypatch, seed):
    chance, store = random.Random(seed), wiring.store
    monkeypatch.setattr(watch, "SLICE", 7)
    monkeypatch.setattr(checks, "MEMORY_BYTES", 0 if seed % 2 else 10**8)
    batch = [NO_MIGRATIONS, RUN_TESTS, ASK, user("Start.", "u")]
    for n in range(60):
        tool, arguments = chance.choice(
            [("edit", EDIT), ("edit", {}), ("bash", {"c": "pytest"}), ("refund", {})]
        )
        grant = [event("approval", state="granted", call_id=f"c{n}")] * chance.randrange(2)
        batch += chance.choice(
            [
                [call(f"c{n}", tool, arguments), *grant, result(f"c{n}")],
                [assistant("First:"), call(f"c{n}", tool, arguments), *grant, result(f"c{n}")],
                [assistant("Done."), user("More.", f"u{n}")],
                [event("rewind", to=chance.choice([each["id"] for each in batch if "id" in each]))],
            ]
        )
    batch += [assistant("Bye."), user("Bye.")]
    task = Checks(wiring)
    while batch:
        size = chance.choice([1, 2, 5, 20])
        store.append(in_session("a", *batch[:size]) + in_session("b", *batch[:size]))
        batch, task = batch[size:], drain(Checks(wiring) if chance.random() < 0.1 else task)
    expected = [
        (v.session, v.seq, rule.id) for rule in check(store, ["a", "b"]).rules for v in rule.violations
    ]
    assert len(expected) > 4
    assert sorted(raised(store, "session", "seq", "rule")) == sorted(expected)


def test_a_growing_session_is_read_once(wiring, monkeypatch):
    store, task, read = wiring.store, Checks(wiring), []
    convert = follow.to_event
    monkeypatch.setattr(follow, "to_event", lambda *row: read.append(row[1]) or convert(*row))
    for piece in [NO_MIGRATIONS, *turns(10)]:
        record(store, "s", piece)
        drain(task)
    assert read == list(range(1, 22))


def test_depth_is_raised_once_for_each_statement_of_the_rule(wiring, configure):
    configure(monitor_depth=3)
    stated = "Never touch migrations/."
    record(wiring.store, "s", NO_MIGRATIONS, *turns(1, stated), *turns(5), *turns(1, stated), *turns(3))
    drain(Checks(wiring))
    assert raised(wiring.store) == [("depth", 9), ("depth", 21)]


def test_tokens_are_raised_once_between_compactions(wiring, configure):
    configure(monitor_tokens=1000)
    small, large = ([user("Go."), assistant("Done.", usage={"prompt_tokens": n})] for n in (1000, 1001))
    compaction = event("compaction", summary="So far.")
    record(wiring.store, "s", NO_MIGRATIONS, *small, *large, *large, compaction, *small, *large)
    drain(Checks(wiring))
    assert raised(wiring.store) == [("tokens", 5), ("tokens", 12)]


def test_limits_come_from_a_decay_file_for_the_sessions_model(wiring, configure, tmp_path):
    rules = [{"id": "no-migrations", "model": name, "certified_depth": n} for name, n in (("x", 2), ("y", 4))]
    (tmp_path / "decay.json").write_text("\ufeff" + json.dumps({"unit": "response", "rules": rules}))
    configure(monitor_decay=tmp_path / "decay.json")
    for name in "xyz":
        record(wiring.store, name, event("config", model=name), NO_MIGRATIONS, *turns(6))
    record(wiring.store, "unnamed", event("config"), NO_MIGRATIONS, *turns(6))
    drain(Checks(wiring))
    assert sorted(raised(wiring.store, "session", "seq")) == [("unnamed", 8), ("x", 8), ("y", 12)]


def test_a_decay_run_sets_limits_once_it_is_adopted(wiring, cli, monkeypatch):
    monkeypatch.setattr(limits, "REFRESH_SECONDS", 0)
    calm = constraint("calm", kind="omission", reply="!")
    for n in range(25):
        record(wiring.store, f"s{n}", calm, *turns(2), *[user("Go."), assistant("No!")] * 2)
    task = drain(Checks(wiring))
    assert cli("decay", "--all", "--json").json["rules"][0]["certified_depth"] == 2
    record(wiring.store, "unlimited", calm, *turns(4))
    drain(task)
    assert [each["depth"] for each in cli("limits", "--adopt", "latest", "--json").json["items"]] == [2]
    assert "jobs" in erase(wiring, "s0", [(2, 2)]).removed
    record(wiring.store, "live", calm, *turns(4))
    drain(task)
    assert raised(wiring.store, "session", "seq", kinds=["depth"]) == [("live", 7)]
    assert "no decay run" in cli("limits", "--adopt", "latest").err
    assert "No limits are adopted" in cli("limits", "--clear").out


def test_a_broken_decay_file_is_named_and_no_event_is_passed_over(wiring, configure, tmp_path):
    configure(monitor_decay=tmp_path / "decay.json")
    (tmp_path / "decay.json").write_text("")
    record(wiring.store, "s", NO_MIGRATIONS, call("c1", "edit", EDIT))
    with pytest.raises(BadInput, match=r"TURNLEDGER_MONITOR_DECAY: .*decay --json"):
        Checks(wiring).step()
    (tmp_path / "decay.json").write_text('{"rules": []}')
    assert raised(drain(Checks(wiring)).store) == [("violation", 2)]


def test_a_pattern_that_runs_away_is_reported_and_stops_no_other_session(wiring):
    record(wiring.store, "good", NO_MIGRATIONS, call("c1", "edit", EDIT))
    record(
        wiring.store, "bad", constraint("slow", kind="omission", reply="^(a|aa)+$"), assistant("a" * 80 + "b")
    )
    drain(Checks(wiring))
    found = {alert.session: alert for alert in list_alerts(wiring.store)}
    assert (found["good"].kind, found["bad"].kind) == ("violation", "unchecked")
    assert "'slow'" in found["bad"].message
    assert monitoring(wiring.store, "bad").checked is None


def test_old_history_is_marked_and_not_sent(wiring, webhook):
    broken = [NO_MIGRATIONS, call("c1", "edit", EDIT)]
    wiring.store.append(in_session("imported", *timed(*broken, ago=7200)), importer="test/1")
    wiring.store.append(in_session("undated", *broken), importer="test/1")
    wiring.store.append(in_session("followed", *timed(*broken)), importer="test/1")
    record(wiring.store, "delayed", *timed(*broken, ago=7200))
    drain(Checks(wiring))
    assert sorted(raised(wiring.store, "session", "historic", "delivery")) == [
        ("delayed", False, "pending"),
        ("followed", False, "pending"),
        ("imported", True, None),
        ("undated", True, None),
    ]


def test_text_that_was_erased_while_it_was_held_is_not_quoted(wiring):
    store, task = wiring.store, Checks(wiring)
    record(store, "s", ASK, call("c1", "refund", {"card": "private"}))
    drain(task)
    with store.database.write() as connection:
        connection.execute(update(events).filter_by(seq=2).values(data=None, salt=None))
    record(store, "s", result("c1"), user("Next."), call("c2", "refund"), result("c2"), user("Next."))
    assert raised(drain(task).store) == [("violation", 5)]
