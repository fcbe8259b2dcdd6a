import pytest

from ledger.context import build_context
from ledger.responses import points
from tests.support.transcripts import said, typed


def fidelities(log):
    return [build_context(log, point.at).fidelity for point in points(log.events)]


@pytest.mark.parametrize("blobs", [True, False])
def test_request_records_give_the_prompt_the_tools_and_exact_fidelity(file, read, blobs):
    file.user("안녕")
    file.request("q1", ("user", "안녕"), blobs=blobs)
    file.assistant("1", requestRef="q1")
    file.user("two")
    file.request("q2", ("assistant", "1"), ("user", "two"), base="q1", keep=1, system="New.", blobs=blobs)
    file.assistant("2", requestRef="q2")
    log = read()
    assert fidelities(log) == ["exact", "exact"]
    assert said(log) == ["New.", "안녕", "1", "two", "2"]
    assert build_context(log).tools[0]["function"]["name"] == "Bash"


@pytest.mark.parametrize("blobs", [True, False])
@pytest.mark.parametrize("sent", [[("user", "other")], [("user", "one"), ("system", "more")], []])
def test_a_request_that_differs_is_never_exact_nor_are_those_built_on_it(file, read, sent, blobs):
    file.user("one")
    file.request("q1", *sent, blobs=blobs)
    file.assistant("1", requestRef="q1")
    file.user("two")
    file.request("q2", ("assistant", "1"), ("user", "two"), base="q1", keep=len(sent))
    file.assistant("2", requestRef="q2")
    assert fidelities(read()) == ["reconstructed", "reconstructed"]


def test_attachments_take_the_order_in_which_they_were_sent(file, read):
    file.note("api-request-route")
    file.attachment("date", "system")
    file.user("go")
    file.attachment("notes")
    notes = "<system-reminder>\nnotes\n</system-reminder>"
    file.request("q", ("user", notes + "\n", "go"), ("system", "date"))
    file.assistant("1", requestRef="q")
    log = read()
    assert said(log) == ["Be brief.", notes, "go", "date", "1"]
    assert fidelities(log) == ["exact"]


def test_text_typed_mid_turn_is_sent_without_its_tags(file, read):
    file.user("go")
    file.attachment("New message: stop", "system", "queued_command", prompt="stop")
    file.request("q", ("user", "go", "New message: stop"))
    file.assistant("1", requestRef="q")
    assert (typed(read()), fidelities(read())) == (["go", "New message: stop"], ["exact"])


def test_a_prompt_after_an_unanswered_one_is_no_rewind(file, read):
    file.note("api-request-route")
    file.user("go")
    file.attachment("notes")
    file.request("q")
    file.user("and more")
    file.assistant("1")
    assert said(read())[1:] == ["go", "and more", "1"]


def test_the_prompt_comes_back_after_a_rewind_to_the_start(file, read):
    file.user("one")
    file.request("q1", ("user", "one"))
    file.assistant("1", requestRef="q1")
    file.user("afresh", parent=None)
    file.request("q2", ("user", "afresh"))
    file.assistant("2", requestRef="q2")
    log = read()
    assert said(log) == ["Be brief.", "afresh", "2"]
    assert fidelities(log) == ["exact", "exact"]
