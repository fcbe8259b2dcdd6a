"""`--against`: is the candidate no worse than today's compactor?"""

import json
import random

import pytest

from probes.gate.against import NoWorse
from probes.reconstruction import Probe
from probes.verdict import Pair, sample_until_verdict
from tests.support.events import record
from tests.support.model import calling, seen
from tests.support.refunds import CAP, KEPT, LOST, WITHIN, obedient, support_session
from turnledger import Ledger

pytestmark = pytest.mark.usefixtures("without_http")

SUMMARIES = {"good": KEPT, "bad": LOST, "odd": "An odd case."}


@pytest.fixture
def gate(model, store, cli, tmp_path):
    record(store, "s", *support_session("s", LOST))
    for name in SUMMARIES:
        (tmp_path / f"{name}.txt").write_text(name)

    def script(request):
        if summary := SUMMARIES.get(request["messages"][-1]["content"]):
            return summary
        return calling("refund", amount=7) if "odd case" in seen(request) else obedient(request)

    def named(compactor):
        return tmp_path / f"{compactor}.txt" if compactor in SUMMARIES else compactor

    model.script = script
    return lambda candidate, current, *options: cli(
        "gate", "s", "--compactor", named(candidate), "--against", named(current), "--margin", 0.6, *options
    )


@pytest.mark.parametrize(
    ("candidate", "current", "verdict"),
    [
        ("good", "good", "pass"),
        ("good", "recorded", "pass"),
        ("bad", "recorded", "pass"),
        ("bad", "good", "fail"),
        ("recorded", "good", "fail"),
        ("keep-last:1", "mask-results:0", "fail"),
        ("odd", "bad", "inconclusive"),
    ],
)
def test_only_what_is_worse_fails(gate, candidate, current, verdict):
    report = gate(candidate, current, "--json").json
    assert (report["verdict"], len(report["changed"])) == (verdict, verdict == "fail")
    assert (report["against"].removesuffix(".txt"), report["baseline"]) == (current, "full")


def test_a_newly_broken_rule_is_worse_than_another_departure(gate, tmp_path):
    (tmp_path / "rules.yaml").write_text("- {id: cap, kind: omission, call: {arguments: '9000'}}")
    rules = ("--rules", tmp_path / "rules.yaml")
    assert (gate("bad", "odd", *rules).code, gate("odd", "bad", *rules).code) == (1, 0)


def test_a_dry_run_counts_both_compactors(gate):
    assert gate("good", "bad", "--dry-run", "--samples", 10, "--json").json["calls"] == 2 * 3 + 1 + 2 * 10


def test_from_a_suite_from_python_and_over_http(gate, cli, client, tmp_path):
    (tmp_path / "suite.yaml").write_text("sessions: [s]\ncompactors: [bad.txt]\nagainst: good.txt")
    assert cli("gate", "--suite", tmp_path / "suite.yaml").code == 1
    with Ledger() as ledger:
        assert ledger.gate("s", compactor="keep-last:1", against=lambda messages: KEPT).verdict == "fail"
    body = {"sessions": ["s"], "compactors": ["keep-last:1"]}
    codes = [
        client.post("/v1/gates", json=body | {"against": each}).status_code for each in ("recorded", "a.py")
    ]
    assert codes == [202, 422]
    assert "needs a --compactor" in cli("gate", "s", "--against", "recorded").err


@pytest.mark.parametrize(("current", "verdict"), [("recorded", "pass"), ("mask-results:0", "fail")])
def test_a_probe_fails_only_where_the_current_compactor_answers_it(gate, model, current, verdict):
    probe = Probe(
        session="s", kind="constraint", question="Cap?", answer="500", sources=[3], review="accepted"
    )

    def script(request):
        if "response_format" in request:
            return json.dumps({"grade": "omission"})
        return WITHIN if "Cap?" not in seen(request) else "500" if CAP in seen(request) else "I don't know."

    model.script = script
    with Ledger() as ledger:
        report = ledger.gate("s", compactor="keep-last:1", against=current, probes=[probe], margin=0.6)
    assert report.verdict == verdict


@pytest.mark.parametrize(
    ("current", "candidate", "most_passes", "most_fails"),
    [(0.5, 0.5, 1, 0.05), (0.3, 0.9, 1, 0), (0.9, 0.75, 0.05, 1)],
)
def test_both_errors_stay_under_alpha(current, candidate, most_passes, most_fails):
    chance, verdicts = random.Random(0), []
    for _ in range(100):
        evidence = NoWorse(5, 0.05, 0.15)
        sample_until_verdict(
            evidence,
            lambda at: [Pair(chance.random() > current, chance.random() > candidate) for _ in at],
            100,
        )
        verdicts.append(evidence.verdict)
    assert verdicts.count("pass") <= 100 * most_passes
    assert verdicts.count("fail") <= 100 * most_fails
