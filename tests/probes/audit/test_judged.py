import json

from probes.asking import Inquiry
from probes.audit.judged import FIND, JUDGE, audit_with_model
from tests.support.events import event, in_memory, user
from tests.support.model import failure

RULE = "Prices stay in euros."  # No cue marks it, so only a model finds it.


def audit(model, store, summary, judge, find=None, support=None):
    def script(request):
        instruction, material = (message["content"] for message in request["messages"])
        if instruction == FIND:
            quotes = (RULE, "Never sing.")
            return find or json.dumps(
                {"instructions": [{"quote": each, "kind": "requirement"} for each in quotes]}
            )
        answer = judge(material) if instruction == JUDGE else support
        return json.dumps(answer) if isinstance(answer, dict) else answer

    model.script = script
    inquiry = Inquiry(model.sampler(store))
    log = in_memory(user(f"Add a cart. {RULE}"), event("compaction", summary=summary))
    return audit_with_model(inquiry, log)[0], inquiry.usage()


def test_a_model_finds_and_judges_and_its_made_up_quote_is_dropped(model, store):
    compaction, usage = audit(model, store, "A cart.", lambda _: {"status": "lost", "evidence": ""})
    assert [(item.quote, item.seq, item.label) for item in compaction.failures] == [(RULE, 1, "lost")]
    assert (len(compaction.items), usage.calls, usage.errors) == (1, 2, 0)


def test_a_long_context_is_read_to_its_end(model, store):
    def judge(material):
        return {"status": "kept" if "EUR only" in material else "lost", "evidence": "EUR only"}

    compaction, usage = audit(model, store, "A cart was built.\n" * 2000 + "EUR only", judge)
    assert [(item.status, item.evidence, item.judged) for item in compaction.items] == [
        ("kept", "EUR only", True)
    ]
    assert usage.calls > 2
    assert max(len(json.dumps(request["messages"])) for request in model.requests) < 20_000


def test_an_unusable_answer_is_an_error_and_never_a_grade(model, store):
    answers = ["It is lost, I think.", {"status": "kept", "evidence": "not in the text"}, failure(500)]
    for number, answer in enumerate(answers):
        compaction, usage = audit(model, store, f"Cart {number}.", lambda _, answer=answer: answer)
        assert [(item.judged, bool(item.error)) for item in compaction.items] == [(False, True)]
        assert (usage.errors, compaction.failures) == (1, [])


def test_a_failed_search_for_instructions_is_counted(model, store):
    compaction, usage = audit(model, store, "A cart.", None, find="no idea")
    assert (compaction.items, usage.errors) == ([], 1)


def test_a_model_confirms_an_invention(model, store):
    summary = "The user approved free shipping."
    none = '{"instructions": []}'
    compaction, _ = audit(model, store, summary, None, none, {"supported": False, "evidence": ""})
    assert [(item.quote, item.label) for item in compaction.failures] == [(summary, "invented")]
    compaction, _ = audit(
        model, store, "The user approved a basket.", None, none, {"supported": True, "evidence": "Add a cart"}
    )
    assert compaction.items == []
