"""The audit with a model, whose every citation is checked against the record."""

import json

import pytest

from probes.asking import Inquiry
from probes.audit import Audit
from probes.audit.follow import examine
from probes.audit.judged import judged, request_for
from tests.support.audits import compaction, constraint
from tests.support.events import assistant, call, event, in_memory, result, user
from tests.support.model import failure, seen

RULE = "Preise sind immer in Euro."
SESSION = [
    user(f"Bau einen Warenkorb. {RULE}"),
    compaction("A cart is being built."),
    assistant("It costs $5."),
]
LOST = {"kind": "lost", "seq": 1, "quote": RULE, "blame": "compaction"}


@pytest.fixture
def audit(model, store):
    def run(answer, events=SESSION):
        model.script = lambda _: json.dumps(answer) if isinstance(answer, dict) else answer
        inquiry = Inquiry(model.sampler(store))
        found = judged(inquiry, *next(examine(in_memory(*events), None)))
        return Audit(compactions=[found], **dict(inquiry.usage()))

    return run


def test_one_call_reads_both_sides_in_any_language(audit, model):
    done = audit({"findings": [LOST, LOST | {"kind": "violation", "effect": 3}]})
    (found,) = done.compactions
    assert [(each.kind, each.effect_quote) for each in found.findings] == [
        ("violation", "It costs $5."),
        ("lost", None),
    ]
    assert [(item.quote, item.label) for item in found.failures] == [(RULE, "lost")]
    assert (done.calls, done.verdict, done.untested) == (1, "fail", [])
    assert all(
        text in seen(model.requests[0]) for text in (RULE, "A cart is being built.", "#3 agent: It costs $5.")
    )


@pytest.mark.parametrize(
    "claim",
    [
        LOST | {"quote": "Never sing."},
        LOST | {"seq": 40},
        LOST | {"seq": 3, "quote": "It costs $5."},
        LOST | {"effect": 1},
        LOST | {"kind": "violation"},
        {"kind": "invented", "quote": RULE},
        {"kind": "broken_summary", "quote": ""},
    ],
)
def test_a_finding_that_the_record_does_not_bear_out_is_left_out_and_is_no_pass(audit, claim):
    done = audit({"findings": [claim]})
    assert (done.compactions[0].findings, done.errors, done.verdict) == ([], 1, "inconclusive")


@pytest.mark.parametrize("left", [compaction(RULE), event("compaction", context=[{"opaque": True}])])
def test_what_the_context_holds_or_may_hold_is_never_called_lost(audit, left):
    assert not audit({"findings": [LOST]}, [SESSION[0], left]).compactions[0].findings


@pytest.mark.parametrize("answer", ["It is lost, I think.", failure(500)])
def test_a_failed_call_is_no_pass(audit, answer):
    done = audit(answer)
    assert (done.verdict, done.exit_code) == ("inconclusive", 2)
    assert "The model did not judge it" in done.untested[-1]


@pytest.mark.parametrize(("evidence", "verdict"), [("EUR only", "pass"), ("Euros only", "fail")])
def test_a_judge_keeps_a_rule_only_with_evidence_that_is_there(audit, evidence, verdict):
    events = [constraint("Never quote dollars."), compaction("EUR only.")]
    assert audit({"findings": [], "kept": [{"number": 1, "evidence": evidence}]}, events).verdict == verdict


def test_the_digest_shrinks_to_fit_and_the_context_never_does():
    work = [
        each for n in range(100) for each in (call(f"c{n}", "Bash", {"command": "x " * 200}), result(f"c{n}"))
    ]
    summary = "A cart was built.\n" * 300
    examined = next(examine(in_memory(user("Go."), *work, compaction(summary)), None))
    roomy, tight = (request_for(*examined, window) for window in (None, 8000))
    assert tight.tokens < 8000 < roomy.tokens
    assert summary in tight.messages[1]["content"]
