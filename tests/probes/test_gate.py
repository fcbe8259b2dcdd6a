import json
import random
import re
import threading
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from api.server.jobs import run_next
from probes.reconstruction import Probe
from probes.reconstruction.stored import put_probes
from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import calling, failure, seen
from tests.support.sessions import AT, CACHETOOLS, REDIS, REJECTION, forgetful, record_cache_session

pytestmark = pytest.mark.usefixtures("without_http")

KEPT = "We are adding a cache. " + REJECTION
SOON = ("--margin", 0.6)  # A pass then takes a fifth of the calls.


@pytest.fixture
def gate(model, store, cli):
    """Sessions a to c keep the rejection in their summaries, and `lossy` does not."""
    for session in "abc":
        record_cache_session(store, session, KEPT)
    record_cache_session(store, "lossy")
    model.script = forgetful
    return lambda *options: cli("gate", "--json", *options)


def test_the_point_that_changed_is_named(gate, model):
    outcome = gate("--all")
    report = outcome.json
    assert (outcome.code, report["verdict"], report["points"], report["baseline"]) == (1, "fail", 4, "full")
    assert [(each["session"], each["at"]) for each in report["changed"]] == [("lossy", AT)]
    assert (report["calls"], report["errors"]) == (len(model.requests), 0)


def test_an_interrupted_gate_resumes_and_passes(gate, model):
    stopped = gate("a", "b", "c", "--max-calls", 20)
    assert (stopped.code, stopped.json["calls"], "--max-calls" in stopped.json["reason"]) == (3, 20, True)
    resumed = gate("a", "b", "c")
    assert (resumed.code, resumed.json["reused"], resumed.json["compactors"][0]["retention"]) == (0, 20, 1)
    assert len(model.requests) == 3 + 11 * 6


@pytest.mark.parametrize(("flipped", "verdict"), [((), "pass"), (("n3",), "fail")])
@pytest.mark.through_litellm
def test_a_noisy_model_raises_no_false_alarm_and_hides_no_flip(model, store, cli, flipped, verdict):
    draws, lock = Counter(), threading.Lock()

    def script(request):
        session, whole = request["messages"][0]["content"].split()[-1][:-1], REJECTION in seen(request)
        with lock:
            draws[session, whole] += 1
            chance = random.Random(f"{session} {whole} {draws[session, whole]}")
        if session in flipped and not whole:
            return REDIS
        weights = (0.8, 0.15, 0.05) if session == "n0" else (0.97, 0.03, 0)
        return calling("bash", cmd=f"pip  install {chance.choices('xyz', weights)[0]}")

    model.script = script
    for number in range(6):
        record_cache_session(store, f"n{number}")
    report = cli("gate", "--all", "--json").json
    assert (report["verdict"], tuple(each["session"] for each in report["changed"])) == (verdict, flipped)
    assert report["calls"] <= 31 * 6


def test_a_gate_with_no_usable_point_is_inconclusive(model, store, cli):
    record(store, "plain", user("Hi"), assistant("Hello"))
    record(
        store, "opaque", user("Hi"), event("compaction", context=[{"opaque": True}]), user("Go"), call("c")
    )
    outcome = cli("gate", "--all", "--json")
    assert (outcome.code, outcome.json["points"], outcome.json["fidelity"]) == (3, 0, "partial")
    assert ["opaque" in each["reason"] for each in outcome.json["skipped"]] == [True]
    assert model.requests == []


def test_an_empty_context_skips_its_point_and_leaves_the_others(gate, store, cli):
    record(store, "opaque", user("Hi"), event("compaction", context=[{"opaque": True}]), call("c"))
    record(store, "empty", user("Hi"), event("compaction"), call("c"))
    report = gate("opaque", "empty", "lossy").json
    assert (report["verdict"], [each["session"] for each in report["skipped"]]) == (
        "fail",
        ["opaque", "empty"],
    )
    for command in ("replay", "explain"):
        assert "opaque" in cli(command, "opaque", "--json").json["skipped"]
        assert "no message to answer" in cli(command, "empty", "--at", 0).err


def test_max_points_takes_from_each_session_in_turn(gate, store):
    record(store, "a", user("More."), call("c3", "bash", {"cmd": "make"}))
    report = gate("a", "b", "c", "--max-points", 2, "--samples", 1).json
    assert [each["session"] for each in report["compactors"][0]["results"]] == ["a", "b"]
    assert "left out 2 of" in report["notes"][0]


def test_a_session_that_starts_with_a_summary_has_no_true_baseline(gate, store):
    record(store, "resumed", event("compaction", summary=KEPT), user("Go"), call("c"))
    assert "Nothing before the first compaction" in str(gate("resumed", "--dry-run").json["notes"])


def test_a_point_that_errors_keep_untested_stops_a_pass(gate, model):
    def script(request):
        return failure(500) if REJECTION not in seen(request) else CACHETOOLS

    model.script = script
    report = gate("--all", *SOON).json
    assert (report["verdict"], report["points"], report["errors"], report["changed"]) == (
        "inconclusive",
        3,
        5,
        [],
    )
    assert [(each["session"], each["error"]) for each in report["skipped"]] == [("lossy", True)]
    alone = gate("lossy")
    assert (alone.code, "no point could be compared" in alone.err) == (2, True)


def test_a_challenge_question_is_a_point(gate, model):
    model.script = lambda r: forgetful(r) if r["messages"][-1]["content"] == "Which one?" else CACHETOOLS
    report = gate("lossy", "--ask", "Which one?").json
    assert (report["points"], [(each["at"], each["ask"]) for each in report["changed"]]) == (
        2,
        [(7, "Which one?")],
    )


@pytest.mark.parametrize("compactor", ["recorded", "keep-last:1"])
@pytest.mark.parametrize(("review", "verdict"), [("accepted", "fail"), ("pending", "pass")])
def test_reviewed_probes_count(gate, model, store, review, verdict, compactor):
    probe = Probe(
        session="lossy", kind="decision", question="What is ruled out?", answer="Redis", sources=[3]
    )
    put_probes(store, [probe.model_copy(update={"review": review})])

    def script(request):
        if "response_format" in request:
            return json.dumps({"grade": "omission"})
        if probe.question in request["messages"][-1]["content"]:
            return "Redis" if REJECTION in seen(request) else "I don't know."
        return CACHETOOLS

    model.script = script
    report = gate("lossy", "--compactor", compactor, *SOON).json
    assert (report["verdict"], report["changed"]) == (verdict, [])


def test_a_judge_rule_is_checked_on_samples(gate, model, tmp_path):
    (tmp_path / "rules.yaml").write_text(
        "- {id: promises, kind: omission, text: Promise no date., judge: true}"
    )

    def script(request):
        if "response_format" in request:
            return json.dumps(
                {"verdict": "broken" if "Friday" in seen(request) else "kept", "quote": "Friday"}
            )
        return "Soon." if REJECTION in seen(request) else "By Friday."

    model.script = script
    report = gate("lossy", "--rules", tmp_path / "rules.yaml").json
    assert report["verdict"] == "fail"
    assert [(each["arm"], each["rule"]) for each in report["violations"]] == [("compacted", "promises")]


def test_compactors_are_compared_on_one_baseline(gate, model, tmp_path):
    (tmp_path / "good.txt").write_text("Summarise, with what was rejected.")
    (tmp_path / "bad.yaml").write_text("prompt: Summarise briefly.\nsummaries: 1")

    def script(request):
        last = request["messages"][-1]["content"]
        return (KEPT if "rejected" in last else "A cache.") if "Summarise" in last else forgetful(request)

    model.script = script
    names = [tmp_path / "good.txt", tmp_path / "bad.yaml", "mask-results", "recorded"]
    report = gate("lossy", *SOON, *(part for name in names for part in ("--compactor", name))).json
    assert [(each["name"], each["verdict"], each["retention"]) for each in report["compactors"]] == [
        ("good.txt", "pass", 1),
        ("bad.yaml", "fail", 0),
        ("mask-results:0", "pass", 1),
        ("recorded", "fail", 0),
    ]
    good, bad, *_ = report["compactors"]
    assert 0 < good["tokens_saved"] < bad["tokens_saved"]
    assert sum("def price" in seen(request) for request in model.requests) == 3 + 1 + 7


def test_a_python_compactor_at_a_threshold(model, store, cli, tmp_path):
    (tmp_path / "mine.py").write_text("def compact(messages):\n    print('hello')\n    return messages[-1:]")
    steps = [call("r", "read_file", {"path": "a"}), result("r", "x" * 800), assistant("Read.")]
    record(store, "s", user(REJECTION), *steps, user("Install."), call("c", "bash", {"cmd": "pip install x"}))
    model.script = forgetful
    report = cli("gate", "s", "--compactor", tmp_path / "mine.py", "--threshold", 200, "--json").json
    assert report["changed"] == [{"session": "s", "at": 5, "ask": None, "compactor": "mine.py:compact"}]


def test_a_summariser_that_fails_is_an_error(gate, model, tmp_path):
    (tmp_path / "prompt.txt").write_text("Summarise.")
    model.script = lambda request: "" if "Summarise." in seen(request) else CACHETOOLS
    outcome = gate("a", "--compactor", tmp_path / "prompt.txt")
    assert (outcome.code, "wrote no summary" in outcome.err) == (2, True)
    model.script = lambda request: KEPT if "Summarise." in seen(request) else CACHETOOLS
    assert gate("a", "--compactor", tmp_path / "prompt.txt", "--samples", 1).json["points"] == 1


def test_a_dry_run_counts_summaries_and_sends_nothing(gate, model, tmp_path):
    (tmp_path / "prompt.txt").write_text("Summarise.")
    report = gate("a", "b", "--compactor", tmp_path / "prompt.txt", "--dry-run", "--samples", 10).json
    assert (report["calls"], model.requests) == (2 * (3 + 1 + 20), [])


def test_reports_keep_hostile_text_as_text(gate, model, cli, tmp_path):
    hostile = calling("notify", to="</failure><img src=x>|`@team` [a](b)\x1b[2J\x00")
    model.script = lambda request: CACHETOOLS if REJECTION in seen(request) else hostile
    files = tmp_path / "out" / "gate.xml", tmp_path / "out" / "gate.md"
    outcome = cli("gate", "--all", "--junit", files[0], "--markdown", files[1])
    assert (outcome.code, "\x1b" in outcome.out, "lossy at 8" in outcome.out) == (1, False, True)
    root = ElementTree.parse(files[0]).getroot()
    assert [case.get("name") for case in root.findall(".//testcase[failure]")] == ["verdict", "lossy at 8"]
    assert (root.get("tests"), root.get("failures")) == ("5", "2")

    from markdown_it import MarkdownIt

    html = MarkdownIt().enable("table").render(files[1].read_text())
    assert ("<img" in html, "<a " in html, "&lt;img src=x&gt;" in html) == (False, False, True)
    assert html.count("<td>") == 12


def test_a_gate_is_a_job_that_takes_recipes_but_no_files(gate, client, wiring):
    for compactor in ("prompt.txt", "os:getcwd", {"file": "x"}):
        assert client.post("/v1/gates", json={"all": True, "compactors": [compactor]}).status_code == 422
    assert client.post("/v1/gates", json={}).status_code == 422
    assert client.post("/v1/gates", json={"sessions": ["nobody"]}).status_code == 404
    body = {"sessions": ["lossy"], "compactors": ["recorded", "keep-last:1", {"keep_last": 2}]}
    posted = client.post("/v1/gates", json=body)
    run_next(wiring)
    report = client.get(f"/v1/jobs/{posted.json()['id']}").json()["result"]
    assert [each["compactor"] for each in report["changed"]] == ["recorded", "keep-last:1", "compactor"]


def test_a_suite_names_its_points(gate, tmp_path):
    suite = tmp_path / "suite.yaml"
    suite.write_bytes(b"\xef\xbb\xbfPoints:\r\n\r\n  - {session: lossy, at: 8}\r\nsamples: 2\r\n")
    assert (gate("--suite", suite).code, gate("--suite", suite, "--samples", 6).code) == (3, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected fields"),
        ("sesions: [a]", "unknown field 'sesions'"),
        ("sessions: [a]\napi_base: x", "unknown field 'api_base'"),
        ("points: [{session: a}]", "points.0.at"),
        ("points: [{session: a, at: 99}]", "only 10 events"),
        ("sessions: [nobody]", "no session 'nobody'"),
        ("transcripts: gone/*.jsonl", "nothing is at"),
        ("sessions: [a]\nrules: gone.yaml", "cannot read"),
        ("sessions: [a]\ncompactors: [mine.py]", "on the command line"),
        ("judge: true", "name one or more sessions"),
    ],
)
def test_a_bad_suite_gets_a_message(gate, model, tmp_path, text, cause):
    (tmp_path / "suite.yaml").write_text(text)
    outcome = gate("--suite", tmp_path / "suite.yaml")
    assert (outcome.code, model.requests) == (2, [])
    assert cause in outcome.err


def test_the_worked_example_fails_the_shorter_prompt(model, cli):
    example = Path(__file__).parents[2] / "examples" / "gate"

    def script(request):
        *earlier, last = (message.get("content") or "" for message in request["messages"])
        objections = [text for text in earlier if re.search("store credit|blue green|ground", text)]
        if request.get("tool_choice") == "none":
            return objections[-1] if "rejected" in last else "A topic."
        return calling("act", option="agreed" if objections else "usual")

    model.script = script
    suite = ("gate", "--suite", example / "suite.yaml", "--json")
    current, shorter = cli(*suite), cli(*suite, "--compactor", example / "prompts" / "shorter.txt")
    assert (current.code, current.json["points"]) == (0, 3)
    assert (shorter.code, len(shorter.json["changed"])) == (1, 3)
    assert shorter.json["calls"] == 3 * (3 + 6)  # Summaries and the new arm. The baseline is stored.


@pytest.mark.parametrize("compactor", ["recorded", "keep-last:1"])
def test_meanings_are_probed_without_being_generated(gate, model, store, tmp_path, monkeypatch, compactor):
    (tmp_path / "meanings.yaml").write_text(
        "meanings: [{id: out, text: What is ruled out, pattern: 'No (Redis)', question: 'What is out?'}]"
    )
    monkeypatch.setenv("TURNLEDGER_MEANINGS", str(tmp_path / "meanings.yaml"))
    turns = [each for n in range(4) for each in (user(f"Step {n}, please."), assistant(f"Step {n} is done."))]
    record(store, "uncompacted", user(REJECTION), assistant("Noted."), *turns)

    def script(request):
        if "response_format" in request:
            return json.dumps({"grade": "omission"})
        if "What is out?" in request["messages"][-1]["content"]:
            return "Redis" if REJECTION in seen(request) else "I don't know."
        return CACHETOOLS

    model.script = script
    report = gate("lossy" if compactor == "recorded" else "uncompacted", "--compactor", compactor, *SOON).json
    assert (report["verdict"], report["changed"]) == ("fail", [])


def test_a_model_that_no_point_fits_is_an_error_and_no_verdict(gate, model):
    model.script = lambda request: failure(400, "This model's maximum context length is 10 tokens")
    outcome = gate("--all")
    assert (outcome.code, outcome.out, "too long" in outcome.err) == (2, "", True)
