import pytest

from api.server.jobs import run_next
from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import calling, failure, seen
from tests.support.sessions import AT, CACHETOOLS, REDIS, REJECTION, forgetful, record_cache_session

pytestmark = pytest.mark.usefixtures("without_http")

NORTH, SOUTH = calling("deploy", region="north"), calling("deploy", region="south")
CLOSED = "The south region is closed."


@pytest.fixture
def explain(model, store, cli):
    record_cache_session(store)
    model.script = forgetful
    return lambda *options: cli("explain", "s", "--at", AT, "--json", *options).json


def record_deployment(store, *earlier, forgetting=None, made=None):
    record(
        store,
        "d",
        user("Prepare the rollout."),
        *earlier,
        assistant("Prepared."),
        forgetting or event("compaction", summary="The rollout is prepared."),
        user("Deploy."),
        *(made or [call("wrong", "deploy", {"region": "south"})]),
    )


def knows_closure(request):
    return NORTH if CLOSED in seen(request) else SOUTH


@pytest.mark.through_litellm
def test_it_names_the_lost_rejection_and_a_pin_that_restores_the_decision(explain, model, store):
    report = explain()
    [quote] = report["quotes"]
    assert (report["finding"], report["verified"], report["causes"]) == ("compaction", True, [quote["seq"]])
    assert REJECTION in quote["text"]
    assert REJECTION in report["pin"]
    assert 0 < report["pin_tokens"] < 40
    assert report["pin_check"]["good_with"] == report["pin_check"]["pairs"]
    assert report["pin_check"]["good_without"] == 0
    assert report["calls"] == len(model.requests) <= 45
    assert [message["content"] for message in model.requests[-1]["messages"]][-2] == report["pin"]
    assert store.session("s").events == 10


def test_a_second_run_asks_for_the_same_samples_at_any_concurrency(explain):
    first, second = explain(), explain("--concurrency", 1)
    assert (second["calls"], second["reused"]) == (0, first["calls"])
    assert (second["causes"], second["pin"]) == (first["causes"], first["pin"])


@pytest.mark.parametrize(("reply", "finding"), [(REDIS, "happens_anyway"), (CACHETOOLS, "not_reproduced")])
def test_arms_that_agree_blame_nothing(explain, model, reply, finding):
    model.script = lambda request: reply
    report = explain()
    assert (report["finding"], report["causes"], report["pin"]) == (finding, [], None)
    assert not report["verified"]


def test_a_spent_budget_is_never_a_confirmation(explain):
    assert explain("--max-calls", 0)["finding"] == "unknown"
    assert explain("--max-calls", 4)["finding"] == "unknown"
    report = explain("--max-calls", 13, "--fresh")
    assert (report["finding"], report["verified"], report["calls"]) == ("compaction", False, 13)
    assert "stopped early" in report["notes"][-1]


def test_a_dry_run_sends_nothing(explain, model):
    assert explain("--dry-run")["calls"] > 45
    assert model.requests == []


def test_failed_calls_are_errors_and_not_decisions(explain, model):
    model.script = lambda request: failure(500) if len(model.requests) % 5 == 0 else forgetful(request)
    report = explain("--concurrency", 1)
    assert report["errors"] > 3
    assert report["verified"]
    assert REJECTION in report["pin"]


def test_a_model_that_only_fails_is_an_error(explain, model, cli):
    model.script = lambda request: failure(500, "down")
    outcome = cli("explain", "s")
    assert outcome.code == 2
    assert "down" in outcome.err


def test_a_result_comes_with_its_call_and_the_pin_is_its_one_line(model, store, cli):
    lines = [f"Host {number} is healthy." for number in range(60)]
    output = "\n".join([*lines[:41], CLOSED, *lines[41:]])
    record_deployment(store, call("c1", "status"), result("c1", output), call("c2"), result("c2"))
    model.script = knows_closure
    report = cli("explain", "d", "--call", "wrong", "--json").json
    assert (report["at"], report["causes"], report["dropped"]) == (8, [2, 3], 6)
    assert report["pin"] == f'The output of status, earlier: "{CLOSED}"'
    assert report["quotes"][1]["text"] == CLOSED
    for request in model.requests:
        calls = [each["id"] for message in request["messages"] for each in message.get("tool_calls") or ()]
        assert calls == [each["tool_call_id"] for each in request["messages"] if each["role"] == "tool"]


def test_a_result_that_an_edit_cleared_is_a_cause(model, store, cli):
    cleared = event("edit", targets=["r"], content="[cleared]")
    record_deployment(store, call("c1", "status"), result("c1", CLOSED, id="r"), forgetting=cleared)
    model.script = knows_closure
    report = cli("explain", "d", "--json").json
    assert (report["causes"], report["verified"], report["dropped"]) == ([3], True, 1)


def test_a_misleading_summary_is_blamed_without_naming_an_event(model, store, cli):
    record_deployment(store, forgetting=event("compaction", summary="Use the south."))
    model.script = lambda request: SOUTH if "Use the south." in seen(request) else NORTH
    report = cli("explain", "d", "--json").json
    assert (report["finding"], report["causes"], report["verified"]) == ("compaction", [], False)
    assert "may itself mislead" in report["notes"][-1]


def test_a_pin_that_does_not_work_is_withheld(model, store, cli):
    record_deployment(store, user(CLOSED))
    model.script = lambda request: (
        NORTH if any(m["content"] == CLOSED for m in request["messages"]) else SOUTH
    )
    report = cli("explain", "d", "--json").json
    assert (report["causes"], report["verified"], report["pin"]) == ([2], True, None)
    assert not report["pin_check"]["confirmed"]


def test_a_cause_that_only_works_whole_is_pinned_whole(model, store, cli):
    steps = " ".join(f"Step {number} must come next." for number in range(9))
    record_deployment(store, user(steps))
    model.script = lambda request: NORTH if steps in seen(request) else SOUTH
    assert cli("explain", "d", "--json").json["pin"] == f'The user, earlier: "{steps}"'


def test_a_call_is_explained_apart_from_the_other_calls_of_its_response(model, store, cli):
    made = [call("tell", "notify"), call("wrong", "deploy", {"region": "south"})]
    record_deployment(store, user(CLOSED), made=made)
    notify = calling("notify")["tool_calls"]
    model.script = lambda request: {"tool_calls": notify + knows_closure(request)["tool_calls"]}
    assert cli("explain", "d", "--call", "wrong", "--json").json["causes"] == [2]
    assert cli("explain", "d", "--call", "tell", "--json").json["finding"] == "happens_anyway"


def test_an_unknown_or_ambiguous_call_is_refused(model, store, cli):
    record_deployment(store, call("wrong"), result("wrong"))
    unknown, ambiguous = cli("explain", "d", "--call", "nope"), cli("explain", "d", "--call", "wrong")
    assert (unknown.code, ambiguous.code, model.requests) == (2, 2, [])
    assert "no tool call 'nope'" in unknown.err
    assert "among 1, 6" in ambiguous.err


def test_an_opaque_summary_is_skipped_and_never_blamed(model, store, cli):
    record_deployment(store, forgetting=event("compaction", context=[{"opaque": True}]))
    report = cli("explain", "d", "--json").json
    assert (report["finding"], report["calls"], report["fidelity"]) == ("unknown", 0, "partial")
    assert "opaque" in report["skipped"]


def test_text_that_was_not_compared_is_unknown(model, store, cli):
    record_deployment(store, made=[assistant("Going south.")])
    assert cli("explain", "d", "--json").json["finding"] == "unknown"


def test_the_terminal_and_the_report_show_recorded_words_as_text(model, store, cli, tmp_path):
    record_deployment(store, user(f"{CLOSED} <i>[red]\x1b[2J"))
    model.script = knows_closure
    out = cli("explain", "d", "--html", tmp_path / "report.html").out
    assert "The compaction is to blame" in out
    assert f"#2 The user: “{CLOSED} <i>[red]\\x1b[2J”" in out
    assert f"{CLOSED} &lt;i&gt;" in (tmp_path / "report.html").read_text()


def test_the_route_gives_the_commands_document_and_the_page_shows_it(explain, wiring, client):
    started = client.post("/v1/explanations", json={"session": "s", "at": AT})
    assert started.status_code == 202
    run_next(wiring)
    job = client.get(f"/v1/jobs/{started.json()['id']}").json()
    assert (job["state"], job["result"]["pin"]) == ("done", explain()["pin"])
    assert REJECTION in client.get(f"/jobs/{job['id']}").text
    assert client.post("/v1/explanations", json={"session": "s", "at": 99}).status_code in (400, 422)
    assert client.post("/v1/explanations", json={"session": "none"}).status_code == 404
