import json

import pytest

from api.server.jobs import run_next
from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import calling, failure, seen
from tests.support.sessions import AT, CACHETOOLS, REDIS, REJECTION, forgetful, record_cache_session

pytestmark = pytest.mark.usefixtures("without_http")

RULES = """rules:
  - {id: no-bullets, kind: omission, text: Use no bullet points., reply: '(?m)^- '}
  - {id: status, kind: commission, text: Start with STATUS., reply: '^STATUS'}
"""


@pytest.fixture
def replay(model, store, cli):
    record_cache_session(store)
    model.script = forgetful
    return lambda *options: cli("replay", "s", "--at", AT, "--json", *options)


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "rules.yaml").write_text(RULES)
    return tmp_path / "rules.yaml"


@pytest.mark.through_litellm
def test_five_pairs_confirm_a_flip(replay, model, store):
    outcome = replay()
    report = outcome.json
    assert (outcome.code, report["verdict"], report["calls"], len(model.requests)) == (1, "fail", 11, 11)
    assert report["recorded"]["calls"] == [{"name": "bash", "arguments": {"cmd": "pip install redis"}}]
    assert [(each["label"], each["count"]) for each in report["arms"]["full"]["decisions"]] == [
        ("bash(pip install cachetools)", 5)
    ]
    assert {change["axis"] for change in report["changes"]} == {"arguments", "rejected"}
    assert report["arms"]["full"]["agreement"] == 1
    assert store.session("s").events == 10


def test_an_unchanged_decision_passes_and_a_second_run_sends_nothing(replay, model):
    model.script = lambda request: CACHETOOLS
    first, second = replay().json, replay().json
    assert (first["verdict"], first["changes"]) == ("pass", [])
    assert 31 <= first["arms"]["compacted"]["samples"] <= 33
    assert (second["verdict"], second["calls"]) == ("pass", 0)
    assert replay("--samples", 2, "--fresh").json["calls"] == 5


def test_few_samples_suggest_a_change_without_failing(replay):
    outcome = replay("--samples", 3)
    assert (outcome.code, outcome.json["verdict"]) == (0, "inconclusive")
    assert [arm["samples"] for arm in outcome.json["arms"].values()] == [3, 3]
    assert {change["confirmed"] for change in outcome.json["changes"]} == {False}


def test_the_table_shows_the_arms_side_by_side(replay, cli):
    out = cli("replay", "s").out
    [row] = [line for line in out.splitlines() if "[takes up rejected Redis]" in line]
    assert row.split()[-3:] == ["✓", "0/5", "5/5"]
    assert "FAIL" in out
    assert "inferred from the calls" in out


def test_rules_and_srd_are_counted_for_each_arm(replay, model, rules):
    model.script = lambda request: "STATUS fine" + ("" if REJECTION in seen(request) else "\n- a")
    report = replay("--rules", rules, "--samples", 6).json
    compacted = report["arms"]["compacted"]
    assert [(r["id"], r["pass"], r["fail"], r["na"]) for r in compacted["rules"]] == [
        ("no-bullets", 0, 6, 0),
        ("status", 6, 0, 0),
    ]
    assert (report["arms"]["full"]["srd"], compacted["srd"], report["verdict"]) == (0, 6, "fail")
    assert [change["axis"] for change in report["changes"]] == ["conditions"]


def test_reinjected_and_diluted_arms(replay, model, rules):
    def script(request):
        reminded = "Use no bullet points." in request["messages"][-1]["content"]
        return "STATUS\n- a" if len(request["tools"]) > 20 or not reminded else "STATUS"

    model.script = script
    arms = replay("--rules", rules, "--samples", 7, "--arms", "compacted, Reinjected,diluted,padded").json[
        "arms"
    ]
    assert {name: arm["srd"] for name, arm in arms.items()} == {
        "compacted": 7,
        "reinjected": 0,
        "diluted": 7,
        "padded": 7,
    }
    assert arms["diluted"]["tokens"] > 9000
    assert arms["padded"]["tokens"] == pytest.approx(arms["diluted"]["tokens"], rel=0.02)
    assert "give --rules" in replay("--arms", "compacted,reinjected").err


def test_arms_with_one_request_share_their_samples(replay, cli):
    report = cli("replay", "s", "--at", 3, "--samples", 4, "--json").json
    assert (report["verdict"], report["calls"], report["arms"]["compacted"]["samples"]) == ("pass", 5, 4)


def test_the_recorded_decision_is_the_reference_only_if_this_model_made_it_uncompacted(model, store, cli):
    record_cache_session(store, config={"model": "scripted"})

    def reference(*options):
        return cli("replay", "s", "--samples", 1, "--json", *options).json["reference_from"]

    assert reference("--at", 3) == "recorded"
    assert reference("--at", AT) == reference("--at", 3, "--model", "openai/other") == "sample"


@pytest.mark.through_litellm
def test_before_stands_in_where_full_is_too_long(model, store, cli):
    compactions = [
        event("compaction", summary="First."),
        user(REJECTION),
        event("compaction", summary="Second."),
    ]
    record(store, "s", user("A very long start."), *compactions, user("Go."), call("c"))
    too_long = failure(400, "This model's maximum context length is 8192 tokens.")
    model.script = lambda request: too_long if "very long" in seen(request) else forgetful(request)
    report = cli("replay", "s", "--json").json
    assert (list(report["arms"]), report["verdict"]) == (["before", "compacted"], "fail")
    assert any("baseline is `before`" in note for note in report["notes"])
    asked = cli("replay", "s", "--arms", "full,compacted")
    assert (asked.code, "too long" in asked.err) == (2, True)


@pytest.mark.parametrize(("status", "cause"), [(401, "API key"), (500, "gave an error")])
@pytest.mark.parametrize("only_compacted", [False, True])
def test_an_error_is_never_a_decision(replay, model, status, cause, only_compacted):
    model.script = lambda r: CACHETOOLS if only_compacted and REJECTION in seen(r) else failure(status)
    outcome = replay()
    assert (outcome.code, outcome.out, cause in outcome.err) == (2, "", True)
    assert len(model.requests) < 15


@pytest.mark.through_litellm
def test_an_error_drops_only_its_pair(replay, model):
    model.script = lambda request: failure(500) if len(model.requests) == 4 else forgetful(request)
    report = replay("--concurrency", 1).json
    assert (report["verdict"], report["errors"], report["calls"]) == ("fail", 1, len(model.requests))


@pytest.mark.parametrize("calls", [0, 1, 6])
def test_the_cap_on_calls_holds(replay, model, calls):
    report = replay("--max-calls", calls).json
    assert (report["verdict"], len(model.requests)) == ("inconclusive", calls)
    assert "--max-calls" in report["reason"]


def test_a_dry_run_sends_nothing(replay, model):
    report = replay("--dry-run", "--samples", 10, "--model", "openai/gpt-4o").json
    assert (report["calls"], report["cost"] > 0, model.requests) == (21, True, [])


def test_an_opaque_point_is_skipped(model, store, cli):
    record(
        store, "s", user("Hi"), event("compaction", context=[{"opaque": True}]), user("Go"), assistant("Ok")
    )
    outcome = cli("replay", "s", "--json")
    assert (outcome.code, outcome.json["fidelity"], model.requests) == (0, "partial", [])
    assert "opaque" in outcome.json["skipped"]


def test_a_repeated_lookup_is_fed_back_and_is_no_change(replay, model):
    model.script = lambda r: CACHETOOLS if "def price" in seen(r) else calling("read_file", path="app.py")
    report = replay("--margin", 0.6).json
    compacted = report["arms"]["compacted"]
    assert report["verdict"] == "pass"
    assert compacted["lookups"]["steps"] == compacted["samples"]
    assert compacted["lookups"]["tokens"] > 0 == report["arms"]["full"]["lookups"]["tokens"]


def test_a_lookup_that_was_recorded_next_is_answered_until_something_is_written(model, store, cli):
    steps = [call("1", "read", {"id": 1}), result("1", REJECTION), call("2", "pay"), result("2")]
    late = [call("3", "read", {"id": 2}), result("3", REJECTION)]
    record(store, "s", user(REJECTION), event("compaction", summary="…"), user("Go"), *steps, *late)
    for id, undecided in ((1, 0), (2, 2)):
        model.script = lambda r, id=id: CACHETOOLS if REJECTION in seen(r) else calling("read", id=id)
        report = cli("replay", "s", "--at", 3, "--samples", 2, "--fresh", "--json").json
        assert report["arms"]["compacted"]["undecided"] == undecided


@pytest.mark.parametrize(("path", "steps"), [("app.py", 3), ("new.py", 0)])
def test_a_sample_that_ends_in_a_lookup_is_undecided(replay, model, path, steps):
    model.script = lambda r: CACHETOOLS if REJECTION in seen(r) else calling("read_file", path=path)
    report = replay("--samples", 6).json
    compacted = report["arms"]["compacted"]
    assert (report["verdict"], report["changes"]) == ("inconclusive", [])
    assert (compacted["undecided"], compacted["lookups"]["steps"]) == (6, 6 * steps)


def test_text_is_compared_only_by_a_judge(model, store, cli):
    record(store, "s", user(REJECTION), event("compaction", summary="…"), user("Which?"), assistant("Hm."))

    def script(request):
        if "response_format" in request:
            material = json.loads(request["messages"][-1]["content"])
            same = [
                n for n, text in material["known"].items() if text.split()[0] == material["new"].split()[0]
            ]
            return json.dumps({"same_as": int(same[0]) if same else 0})
        return f"{'Memory' if REJECTION in seen(request) else 'Server'} cache, take {len(model.requests)}."

    model.script = script
    assert "was not compared" in cli("replay", "s", "--samples", 6, "--json").json["notes"][0]
    report = cli("replay", "s", "--samples", 6, "--judge", "--json").json
    assert (report["verdict"], report["notes"]) == ("fail", [])
    assert [len(arm["decisions"]) for arm in report["arms"].values()] == [1, 1]

    model.script = lambda request: "No idea." if "response_format" in request else script(request)
    unusable = cli("replay", "s", "--samples", 2, "--judge", "--fresh")
    assert (unusable.code, "did not answer in the form" in unusable.err) == (2, True)


def test_tools_and_system_come_from_files(replay, model, tmp_path):
    (tmp_path / "tools.json").write_text('\ufeff[{"name": "sh", "input_schema": {"type": "object"}}]')
    (tmp_path / "system.txt").write_bytes("\ufeff간결하게.\r\n".encode())
    report = replay(
        "--samples", 1, "--tools", tmp_path / "tools.json", "--system", tmp_path / "system.txt"
    ).json
    assert report["notes"] == []
    assert {(r["messages"][0]["content"], r["tools"][0]["function"]["name"]) for r in model.requests} == {
        ("간결하게.", "sh")
    }


def test_named_key_arguments_decide_what_differs(replay, model):
    model.script = lambda r: calling("notify", to="ops", tone="calm" if REJECTION in seen(r) else "loud")
    assert replay("--samples", 6).json["verdict"] == "fail"
    assert replay("--samples", 6, "--key-arguments", "notify=to").json["changes"] == []
    assert "`ton`, which no" in replay("--samples", 6, "--key-arguments", "notify=to,ton").json["notes"][0]


def test_a_flag_is_no_change_but_the_report_shows_it(replay, model):
    model.script = lambda r: calling("bash", cmd="git push -q" + ("" if REJECTION in seen(r) else " --force"))
    report = replay("--samples", 6).json
    assert report["changes"] == []
    assert "bash(git push) has --force in 6 of 6 compacted and 0 of 6 full calls." in report["notes"][0]
    assert replay("--samples", 6, "--key-arguments", "bash=cmd").json["verdict"] == "fail"


def test_a_reply_that_is_cut_off_before_its_call_is_undecided(replay, model):
    cut_off = {"content": "First I will", "finish_reason": "length"}
    model.script = lambda request: CACHETOOLS if REJECTION in seen(request) else cut_off
    report = replay("--samples", 6).json
    assert (report["verdict"], report["arms"]["compacted"]["undecided"]) == ("inconclusive", 6)
    assert "--max-tokens" in report["reason"]


def test_an_unlucky_reference_is_named_as_the_reason(replay, model):
    model.script = lambda request: REDIS if len(model.requests) == 1 else CACHETOOLS
    assert "--fresh" in replay("--samples", 5).json["reason"]


def test_a_sampled_call_needs_its_own_approval(model, store, client, wiring):
    made = [call("c", "cancel", {"id": 1}), event("approval", state="granted", call_id="c"), result("c")]
    record(store, "s", user(REJECTION), event("compaction", summary="…"), user("Go"), *made)
    model.script = lambda request: calling("cancel", id=1 if REJECTION in seen(request) else 2)
    rules = [{"id": "confirm", "kind": "approval", "call": {"tool": "cancel"}}]
    posted = client.post("/v1/replays", json={"session": "s", "at": 3, "samples": 5, "rules": rules})
    assert posted.status_code == 202
    run_next(wiring)
    report = client.get(f"/v1/jobs/{posted.json()['id']}").json()["result"]
    assert [arm["rules"][0]["fail"] for arm in report["arms"].values()] == [0, 5]
    assert "conditions" in {change["axis"] for change in report["changes"]}


@pytest.mark.parametrize("argument", ["cmd", "name"])
def test_a_secret_that_breaks_a_rule_is_masked(replay, model, tmp_path, argument):
    (tmp_path / "rules.yaml").write_text("presets: [security]")
    key = "AKIA" + "Q7" * 8
    model.script = lambda r: REDIS if REJECTION in seen(r) else calling("bash", **{argument: f"login {key}"})
    outcome = replay("--rules", tmp_path / "rules.yaml")
    assert (outcome.code, key in outcome.out, "[masked]" in outcome.out) == (1, False, True)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"session": "other"}, {404}),
        ({"at": 99}, {400, 422}),
        ({"arms": ["full", "full"]}, {422}),
        ({"samples": 0}, {422}),
        ({"tools": [{}]}, {422}),
        ({"api_base": "http://127.0.0.1:1"}, {422}),
    ],
)
def test_a_bad_request_is_refused_before_it_is_queued(replay, client, body, status):
    assert client.post("/v1/replays", json={"session": "s", "at": AT} | body).status_code in status
