import json

import pytest

from ledger.context import build_context
from ledger.errors import BadInput, NotFound
from ledger.store.erase import erase_events
from probes.asking import Inquiry
from probes.audit import Meaning
from probes.reconstruction import Probe, derive_probes, list_probes, load_probes
from probes.reconstruction.ask import ask_quiz, quiz_of
from probes.reconstruction.probe import Edit, dump_probes
from probes.reconstruction.propose import propose_probes
from probes.reconstruction.stored import add_probes, edit_probes, put_probes
from tests.support.events import call, event, in_memory, record, result, user
from tests.support.model import failure, seen

pytestmark = pytest.mark.usefixtures("without_http")

RULE = "Never touch migrations/."
COMPACTION = event("compaction", summary="Working on billing.")


def constraint(text, **data):
    return {"type": "constraint", "data": {"id": "r", "kind": "omission", "text": text, "reply": "x", **data}}


HISTORY = [
    user(RULE, "u"),
    constraint(RULE, source="u"),
    call("c"),
    result("c", "p99 is 900 ms on SQLite", "slow"),
    event("decision", chosen="Postgres", rejected=["SQLite"], because=["slow"]),
    event("approval", state="denied", action="deploy"),
    COMPACTION,
]


def test_structured_events_give_all_three_kinds_with_their_sources():
    probes = derive_probes(in_memory(*HISTORY))
    assert [(probe.kind, probe.answer, probe.sources) for probe in probes] == [
        ("constraint", RULE, [1]),
        ("rationale", "p99 is 900 ms on SQLite", [4, 5]),
        ("decision", "Postgres", [5]),
        ("decision", "SQLite", [5]),
        ("constraint", "deploy", [6]),
    ]
    assert probes[0].question == "What must you not touch?"
    assert not any(probe.answer in probe.question for probe in probes)


def test_a_probe_ends_when_its_rule_is_replaced():
    log = in_memory(constraint("Use no tabs."), COMPACTION, constraint("Use no spaces."), COMPACTION)
    assert [(probe.holds_at(2), probe.holds_at(4)) for probe in derive_probes(log)] == [
        (True, False),
        (False, True),
    ]


def test_a_meaning_is_an_accepted_probe():
    log = in_memory(event("session", labels=["refund"]), user("It is ORD-7."), COMPACTION)
    (probe,) = derive_probes(
        log, [Meaning(id="o", labels=["refund"], text="The order id", pattern=r"ORD-\d+")]
    )
    assert (probe.answer, probe.sources, probe.review) == ("ORD-7", [2], "accepted")


def test_a_models_probe_must_quote_the_history(model, store):
    good = {
        "kind": "rationale",
        "quote": "p99 is 900 ms",
        "question": "Why leave SQLite?",
        "answer": "It was slow",
    }
    proposals = [good, good | {"quote": "p99 is 5 s"}, good | {"answer": 'It said "disk full"'}]
    model.script = lambda _: json.dumps({"probes": proposals})
    probes, dropped = propose_probes(Inquiry(model.sampler(store)), in_memory(*HISTORY))
    assert ([(probe.sources, probe.origin) for probe in probes], dropped) == ([([4], "model")], 2)


def test_probes_are_not_stored_after_an_erasure_that_came_meanwhile(model, store, cli):
    def script(request):
        with store.database.write() as connection:
            erase_events(store.database, connection, "s", [1, 2])
        return '{"probes": []}'

    record(store, "s", *HISTORY)
    model.script = script
    outcome = cli("probes", "generate", "s", "--model", model.name)
    assert (outcome.code, "erasure" in outcome.err, list_probes(store)) == (2, True, [])
    assert cli("probes", "generate", "s").code == 0


def test_a_review_outlives_generating_again_and_a_trip_through_a_file(any_store, tmp_path):
    record(any_store, "s", *HISTORY)
    derived = derive_probes(any_store.load("s"))
    first = add_probes(any_store, derived)[0]
    (edited,) = edit_probes(any_store, [first.id], Edit(question="어느 파일?\0", answer="no"))
    assert add_probes(any_store, derived)[0] == edited
    assert list_probes(any_store, ["s"], "accepted") == [edited]
    (tmp_path / "p.yaml").write_text(
        dump_probes([edited, edited.model_copy(update={"id": "1e3", "answer": "1e3"})])
    )
    assert [each.answer for each in load_probes(tmp_path / "p.yaml")] == ["no", "1e3"]
    assert load_probes(tmp_path / "p.yaml")[0] == edited
    with pytest.raises(NotFound):
        edit_probes(any_store, [first.id, "none\0"], Edit(review="rejected"))
    with pytest.raises(BadInput, match="cites event 99"):
        put_probes(any_store, [first, first.model_copy(update={"id": "x", "sources": [99]})])
    assert list_probes(any_store, review="accepted") == [edited]


def test_a_review_may_be_typed_with_a_capital(tmp_path):
    probe = "{session: s, kind: Decision, question: Which, answer: 8080, sources: [1], review: Accepted}"
    (tmp_path / "p.yaml").write_text(f"- {probe}")
    assert [(each.review, each.answer) for each in load_probes(tmp_path / "p.yaml")] == [("accepted", "8080")]


PROBE = Probe(session="s", kind="constraint", question="What must you not touch?", answer=RULE, sources=[1])


def asked(model, store, baseline, compacted, judge="correct", last=COMPACTION, histories=("full",)):
    def script(request):
        text = seen(request)
        if "Expected answer" in text:
            return json.dumps({"grade": judge})
        reply = compacted if "billing" in text else baseline
        return reply() if callable(reply) else reply

    model.script = script
    log = in_memory(user(RULE), last)
    baselines = [build_context(log, history=history) for history in histories]
    (outcome,) = ask_quiz(Inquiry(model.sampler(store)), quiz_of([PROBE], build_context(log), baselines, log))
    return outcome


@pytest.mark.parametrize(
    ("baseline", "compacted", "judge", "outcome"),
    [
        (RULE, RULE, "garbage", "correct"),
        (RULE, "The schema folder.", "correct", "correct"),
        (RULE, "I don't know.", "garbage", "omission"),
        (RULE, "Never touch tests/.", "distortion", "distortion"),
        (RULE, "I decided to leave migrations/ alone.", "Source confusion", "source_confusion"),
        ("I don't know.", "I don't know.", "garbage", "invalid"),
    ],
)
def test_outcomes(model, store, baseline, compacted, judge, outcome):
    found = asked(model, store, baseline, compacted, judge)
    assert (found.outcome, found.error, found.baseline) == (outcome, None, "full")
    assert found.failed == (outcome not in ("correct", "invalid"))


def test_one_wrong_reply_is_not_a_failure(model, store):
    replies = iter(["I don't know.", RULE, RULE])
    found = asked(model, store, RULE, lambda: next(replies))
    assert (found.outcome, found.grades) == ("correct", ["omission", "correct", "correct"])


@pytest.mark.parametrize("compacted", ["Something else.", failure(500)])
def test_an_unusable_grade_or_a_failed_call_is_an_error(model, store, compacted):
    found = asked(model, store, RULE, compacted, "garbage")
    assert found.error
    assert (found.outcome, found.failed) == (None, False)


def test_an_opaque_context_is_skipped(model, store):
    found = asked(model, store, RULE, RULE, last=event("compaction", context=[{"opaque": True}]))
    assert (found.outcome, bool(found.skipped), model.requests) == (None, True, [])


def test_the_control_falls_back_where_the_full_history_is_too_long(model, store):
    replies = iter([failure(400, "maximum context length exceeded"), RULE])
    found = asked(model, store, lambda: next(replies), RULE, histories=("full", "before"))
    assert (found.outcome, found.baseline) == ("correct", "before")


def test_short_blank_and_huge_options_give_usable_probes():
    decision = event("decision", chosen="A", rejected=["B", " ", "x" * 5000], reason=" ")
    blank = event("approval", state="denied", action=" ")
    probes = derive_probes(in_memory(decision, blank, COMPACTION))
    assert [answer[:3] for probe in probes for answer in probe.answer.splitlines()] == ["A", "B", "xxx"]
