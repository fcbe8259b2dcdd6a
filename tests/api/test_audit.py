import json
import os
from pathlib import Path

import pytest

from probes.reconstruction.run import RUN
from probes.work import Work
from tests.support.events import event, in_session, record, user
from tests.support.model import seen
from tests.support.services import need_shared

RULE = "Never touch migrations/."
DECLARED = {"type": "constraint", "data": {"id": "r", "kind": "omission", "text": RULE, "reply": "x"}}
COMPACTION = event("compaction", summary="Working on billing.")


def test_the_command_and_the_route_give_one_document(cli, client, store):
    record(store, "s", user(RULE), COMPACTION)
    done = cli("audit", "s", "--json")
    assert (done.code, done.json) == (0, client.get("/v1/sessions/s/audit").json())
    assert done.json["compactions"][0]["items"][0]["status"] == "lost"
    assert f"Before, event 1: “{RULE}”" in cli("audit", "s").out
    assert client.get("/v1/sessions/none/audit").status_code == 404


def test_only_findings_are_printed_the_worst_first(cli, store):
    described = event("session", title="Billing page", labels={"cwd": "/srv/shop"})
    record(store, "a", user("Always use tabs."), event("compaction", summary="Always use tabs."))
    record(store, "b", described, user(RULE), COMPACTION)
    record(store, "c", user("hi"), event("compaction", summary=""))
    record(store, "d", user("hi"), event("compaction", context=[{"opaque": True}]))
    out = cli("audit", "--all").out
    assert out.index("Broken summary") < out.index("shop · Billing page") < out.index(RULE)
    *_, clean, unread = out.splitlines()
    assert clean.startswith("Compared: Nothing was found at 1 compaction")
    assert unread.startswith("Not tested: The summary is encrypted")
    assert ("tabs" in out, "tabs" in cli("audit", "--all", "--all-items").out) == (False, True)
    verdicts = [cli("audit", session, "--json").json["verdict"] for session in "abcd"]
    assert verdicts == ["pass", "inconclusive", "inconclusive", "inconclusive"]


def test_a_folder_with_a_file_that_cannot_be_read_is_no_pass(cli, tmp_path):
    (folder := tmp_path / "logs").mkdir()
    (folder / "junk.jsonl").write_text("junk\n")
    (folder / "s.jsonl").write_text("\n".join(map(json.dumps, in_session("s", user("hi"), COMPACTION))))
    audit = cli("audit", folder, "--json").json
    assert (audit["verdict"], ["junk.jsonl" in each for each in audit["untested"]]) == (
        "inconclusive",
        [True],
    )
    assert "Not tested: 1 file" in cli("audit", folder).out


def test_since_pays_only_for_what_it_reports(model, cli, store):
    record(store, "s", user(RULE), COMPACTION | {"time": "2020-01-01T00:00:00Z"}, COMPACTION)
    model.script = lambda _: '{"findings": []}'
    audit = cli("audit", "s", "--since", "2021-01-01", "--model", model.name, "--json").json
    assert (len(audit["compactions"]), audit["calls"], len(model.requests)) == (1, 1, 1)


def test_a_default_model_does_not_make_an_audit_spend(model, cli, store):
    record(store, "s", user(RULE), DECLARED, COMPACTION)
    assert (cli("audit", "s").code, cli("probes", "generate", "s").code, model.requests) == (1, 0, [])
    assert cli("audit", "s", "--model", model.name, "--dry-run", "--json").json["calls"] == 1
    assert model.requests == []


def test_a_model_that_answers_nothing_usable_is_an_error(model, cli, store):
    record(store, "s", user(RULE), COMPACTION)
    done = cli("audit", "s", "--model", model.name, "--json")
    assert (done.code, done.json["errors"], done.json["verdict"]) == (2, 1, "inconclusive")


def test_a_file_needs_no_database_and_its_text_cannot_drive_the_terminal(cli, tmp_path):
    events = in_session("s", user("Never print \x1b[2J[red]codes."), COMPACTION)
    (tmp_path / "s.jsonl").write_text("\n".join([json.dumps(events[0]), "{torn", json.dumps(events[1]), ""]))
    done = cli("audit", tmp_path / "s.jsonl")
    assert (done.code, "line 2" in done.err, "\x1b" in done.out, "[red]" in done.out) == (
        0,
        True,
        False,
        True,
    )
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    "arguments", [[], ["none"], ["--since", "soon"], ["--all", "--meanings", "none.yaml"]]
)
def test_bad_input_exits_2(cli, arguments):
    done = cli("audit", *arguments)
    assert (done.code, done.out, done.err[:6]) == (2, "", "error:")


def test_since_finds_recent_coding_sessions(cli):
    folder = Path(os.environ["HOME"], ".claude/projects/p")
    folder.mkdir(parents=True)
    (folder / "a.jsonl").write_bytes(need_shared("corpus/claude-code/tiny-compaction.jsonl").read_bytes())
    (folder / "junk.jsonl").write_text("junk\n")
    done = cli("audit", "--since", "2020-01-01", "--json")
    assert (done.code, len(done.json["compactions"]), len(done.json["warnings"])) == (0, 1, 1)
    os.utime(folder / "a.jsonl", (0, 0))
    assert cli("audit", "--since", "7d", "--json").json["compactions"] == []


def test_a_real_rejection_is_kept_by_the_first_compaction_and_lost_by_the_second(cli):
    audit = cli("audit", need_shared("corpus/claude-code/three-compactions.jsonl"), "--json").json
    statuses = [
        [item["status"] for item in compaction["items"] if "stable link" in item["quote"]]
        for compaction in audit["compactions"]
    ]
    assert statuses[:2] == [["kept"], ["lost"]]


def test_meanings_are_audited_and_probed(model, cli, client, store, tmp_path, monkeypatch):
    (tmp_path / "m.yaml").write_text(
        "meanings:\n- {id: o, labels: refund, text: The order id, pattern: 'ORD-\\d+'}"
    )
    monkeypatch.setenv("TURNLEDGER_MEANINGS", str(tmp_path / "m.yaml"))
    record(store, "s", event("session", labels=["refund"]), user("ORD-7"), COMPACTION)
    model.script = lambda request: "ORD-7" if "ORD-7" in seen(request) else "I don't know."
    assert cli("audit", "s").code == 1
    assert client.get("/v1/sessions/s/audit").json()["compactions"][0]["items"][0]["kind"] == "meaning"
    done = cli("probes", "run", "s", "--json")
    assert (done.code, [item["outcome"] for item in done.json["items"]]) == (1, ["omission"])


def test_probes_are_reviewed_on_the_command_line_and_in_a_file(model, cli, store, tmp_path):
    record(store, "s", user(RULE), user("Always use tabs."), COMPACTION)
    first, second = (item["id"] for item in cli("probes", "generate", "s", "--json").json["items"])
    assert (
        cli("probes", "review", first, "--question", "Which files?", "--json").json["items"][0]["review"]
        == "accepted"
    )
    file = tmp_path / "probes.yaml"
    file.write_text(cli("probes", "list", "s", "--yaml").out.replace("review: pending", "review: rejected"))
    assert cli("probes", "review", "--file", file).code == 0
    assert [item["id"] for item in cli("probes", "list", "--review", "rejected", "--json").json["items"]] == [
        second
    ]
    model.script = lambda _: RULE
    for source in ([], ["--file", file]):
        done = cli("probes", "run", "s", *source, "--json")
        assert (done.code, [(item["id"], item["outcome"]) for item in done.json["items"]]) == (
            0,
            [(first, "correct")],
        )
    assert "1 correct" in cli("probes", "run", "s").out
    for bad in (
        ["--accept"],
        [first, "--accept", "--reject"],
        [first, "--answer", " "],
        [first],
        ["none", "--accept"],
    ):
        assert cli("probes", "review", *bad).code == 2


def test_a_person_is_asked_about_each_pending_probe(cli, store, monkeypatch):
    record(store, "s", user(RULE), user("Always use tabs."), COMPACTION)
    cli("probes", "generate", "s")
    answers = iter(["r", "e", "Which?", ""])
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda: next(answers))
    assert cli("probes", "review").code == 0
    items = cli("probes", "list", "--json").json["items"]
    assert sorted((item["review"], item["question"] == "Which?") for item in items) == [
        ("accepted", True),
        ("rejected", False),
    ]


def test_probes_over_rest(model, client, wiring, store):
    record(store, "s", user(RULE), COMPACTION)
    (probe,) = client.post("/v1/probes", json={"session": "s"}).json()["items"]
    assert (
        client.patch(f"/v1/probes/{probe['id']}", json={"review": "accepted"}).json()["review"] == "accepted"
    )
    assert client.put("/v1/probes", json={"probes": [probe | {"id": "own"}]}).status_code == 200
    assert client.get("/v1/probes", params={"session": "s", "limit": 1}).json()["next"] == "own"
    assert client.patch("/v1/probes/none", json={"review": "accepted"}).status_code == 404
    assert client.post("/v1/probes", json={"session": "s", "model": model.name}).status_code == 202
    assert client.post("/v1/audits", json={"sessions": ["s"]}).status_code == 202
    assert client.post("/v1/audits", json={"sessions": ["none"]}).status_code == 404
    queued = client.post("/v1/probes/runs", json={"session": "s", "accepted": True})
    assert queued.status_code == 202
    model.script = lambda _: RULE
    request = RUN.options(**queued.json()["request"])
    assert [item.id for item in RUN.perform(request, Work(wiring, request)).items] == [probe["id"]]


def test_a_models_audit_is_kept_for_stored_sessions_only(model, cli, client, store, tmp_path):
    record(store, "s", user(RULE), COMPACTION)
    file = tmp_path / "private.jsonl"
    file.write_text("\n".join(map(json.dumps, in_session("private", user(RULE), COMPACTION))))
    cli("audit", "s")
    cli("audit", "s", file, "--model", model.name)
    (job,) = client.get("/v1/jobs", params={"kind": "audit", "session": "s"}).json()["items"]
    kept = client.get(f"/v1/jobs/{job['id']}").json()["result"]
    assert [each["session"] for each in kept["compactions"]] == ["s"]
    assert client.get(f"/jobs/{job['id']}").status_code == 200
