import json

import pytest

from api.server.jobs import run_next
from api.tokens import Scope, create_token
from tests.support.events import assistant, record, user
from tests.support.model import failure
from tests.support.services import need_shared

BULLETS = {"id": "no-bullets", "kind": "omission", "text": "Use no bullet points.", "reply": "(?m)^- "}
JUDGED = {"id": "j", "kind": "omission", "text": "Promise no date.", "judge": True}


@pytest.fixture
def rules(tmp_path, store):
    record(store, "bad", user("go"), assistant("- \x1b[31m[bold]a"))
    record(store, "good", user("go"), assistant("a"))

    def write(*listed):
        (tmp_path / "rules.json").write_text(json.dumps({"rules": listed}))
        return tmp_path / "rules.json"

    return write


def finished(client, wiring, answer):
    assert answer.status_code == 202
    assert run_next(wiring)
    return client.get(f"/v1/jobs/{answer.json()['id']}").json()["result"]


def test_the_airline_episodes(cli):
    folder = need_shared("corpus/openai-chat")
    cli("import", folder / "airline.jsonl")
    report = cli("check", "--all", "--rules", folder / "airline-rules.yaml", "--json").json
    counts = {rule["id"]: (rule["pass"], rule["fail"], rule["na"]) for rule in report["rules"]}
    assert counts == {"confirm": (71, 55, 967), "no-bullets": (454, 160, 479), "polite": (370, 244, 479)}
    assert report["srd"] == len(report["srd_replies"]) == 112


def test_check_exits_by_what_it_found(cli, rules):
    assert cli("check", "good", "--rules", rules(BULLETS)).code == 0
    failed = cli("check", "--all", "--rules", rules(BULLETS))
    assert failed.code == 1
    assert "\\x1b[31m[bold]a" in failed.out
    assert "Nothing was checked" in cli("check", "--all", "--json").json["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check", "name one or more sessions"),
        ("check nowhere", "no session 'nowhere'"),
        ("check good --preset strict", "no preset"),
        ("check good --rules absent.yaml", "cannot read absent.yaml"),
        ("decay good --threshold 50", "threshold"),
        ("decay good --unit hour", "unit"),
        ("decay good --plot a.gif", ".png or .svg"),
        ("experiment --depths 5,x", "depths"),
        ("experiment --trials 0", "trials"),
        ("experiment", "needs a model"),
    ],
)
def test_bad_input_gets_a_message(cli, rules, arguments, message):
    outcome = cli(*arguments.split())
    assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.parametrize(("command", "route"), [("check", "/v1/checks"), ("decay", "/v1/decay")])
def test_a_route_answers_with_the_commands_document(cli, client, rules, command, route):
    answer = client.post(route, json={"sessions": ["bad", "good"], "rules": [BULLETS]})
    assert answer.json() == cli(command, "bad", "good", "--rules", rules(BULLETS), "--json").json
    refused = client.post(route, json={"all": True, "rules": [BULLETS | {"reply": "("}]})
    assert (refused.status_code, "rule 'no-bullets'" in refused.text) == (422, True)
    assert client.post(route, json={"session": "nowhere"}).status_code == 404


def test_decay_draws_in_the_terminal_and_in_a_file(cli, rules, tmp_path):
    outcome = cli("decay", "--all", "--preset", "paper", "--plot", tmp_path / "curves.PNG")
    assert (outcome.code, "█" in outcome.out, "Too few sessions" in outcome.out) == (0, True, True)
    assert (tmp_path / "curves.PNG").read_bytes().startswith(b"\x89PNG")


def test_a_judge_rule_is_a_job_over_http(model, client, wiring, rules):
    model.script = lambda request: '{"verdict": "kept"}'
    report = finished(client, wiring, client.post("/v1/checks", json={"all": True, "rules": [JUDGED]}))
    assert (report["calls"], report["rules"][0]["pass"]) == (2, 2)


def test_a_token_that_only_reads_cannot_start_a_judge(model, wiring, rules, client):
    token = create_token(wiring.store.database, "reader", [Scope.READ]).token
    client.headers["Authorization"] = f"Bearer {token}"
    assert client.post("/v1/checks", json={"all": True, "rules": [BULLETS]}).status_code == 200
    assert client.post("/v1/checks", json={"all": True, "rules": [JUDGED]}).status_code == 403


def test_a_sessions_own_judge_rule_spends_nothing_unasked(model, cli, store):
    record(store, "s", {"type": "constraint", "data": JUDGED}, user("go"), assistant("a"))
    assert "give --model" in cli("check", "s").out
    assert cli("check", "s", "--model", model.name, "--dry-run", "--json").json["calls"] == 1
    assert model.requests == []
    assert cli("check", "s", "--model", model.name).code == 2  # The scripted reply is no judgement.


def test_an_experiment_from_the_command_line_and_as_a_job(model, cli, client, wiring, tmp_path):
    small = ["experiment", "--trials", 1, "--depths", "1,2", "--schemas", 1, "--reinject-every", 1]
    assert cli(*small, "--dry-run", "--json").json["calls"] == 12
    shown = cli(*small, "--plot", tmp_path / "arms.svg")
    assert (shown.code, "Gain from restating" in shown.out, len(model.requests)) == (0, True, 12)
    assert "C: neutral schemas" in (tmp_path / "arms.svg").read_text()
    request = {"trials": 1, "depths": [1, 2], "schemas": 1}
    again = finished(client, wiring, client.post("/v1/experiments", json=request))
    assert (again["calls"], again["resumed"], list(again["arms"])) == (0, 6, ["A", "B", "C"])
    assert cli(*small, "--fresh", "--json").json["calls"] == 12


def test_a_scenario_brings_its_own_tool_server(model, client, wiring):
    added = {"name": "search", "description": "Search the wiki. " * 40, "inputSchema": {"type": "object"}}
    scenario = {
        "system": "Help.",
        "rules": [BULLETS],
        "turns": ["Hi."],
        "request": "End.",
        "added_tools": [added],
    }
    request = {"trials": 1, "depths": [1], "scenario": scenario}
    assert finished(client, wiring, client.post("/v1/experiments", json=request))["finished"] == 3
    assert sum("Search the wiki." in str(each.get("tools")) for each in model.requests) == 1


@pytest.mark.parametrize("command", ["check", "decay"])
@pytest.mark.parametrize(
    "answer", ["Fine, I think.", '{"verdict": "broken", "quote": "never said"}', failure(500)]
)
def test_a_judge_without_a_usable_answer_is_one_error(command, answer, model, cli, rules):
    model.script = lambda request: answer
    done = cli(command, "good", "--rules", rules(JUDGED), "--json")
    assert (done.code, done.json["errors"], len(done.json["error_causes"])) == (2, 1, 1)


@pytest.mark.parametrize("route", ["checks", "decay", "gates", "audits"])
@pytest.mark.parametrize("named", [{"session": "good"}, {"sessions": "good"}, {"sessions": ["good"]}])
def test_sessions_are_named_alike_on_every_route(route, named, client, rules):
    assert client.post(f"/v1/{route}", json=named).is_success
    assert client.post(f"/v1/{route}", json=dict.fromkeys(named, "nowhere")).status_code == 404
