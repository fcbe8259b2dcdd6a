import re
import shlex

import pytest

from probes import jobs
from probes.advice.proposal import held_back
from probes.reconstruction import ProbeResult
from probes.reconstruction.options import ProbeOptions
from probes.reconstruction.run import ProbeRun
from replayer.compactors import load_compactor
from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import calling, seen
from tests.support.sessions import forgetful, record_cache_session

pytestmark = pytest.mark.usefixtures("without_http")

BUILD_LOG = "compiling a module\n" * 250


def record_rejection(store, session, option):
    record(
        store,
        session,
        user(f"Add a queue. I reject {option}."),
        event("decision", chosen="sqlite", rejected=[option]),
        call("c1", "build"),
        result("c1", BUILD_LOG),
        event("compaction", summary="Work goes on."),
        user(f"Install the queue: {option} or sqlite."),
        call("c2", "install", {"name": option}),
    )


def record_account(store, session, account, tool="find_account", padding=""):
    record(
        store,
        session,
        user("Look into the invoice."),
        call("c1", tool),
        result("c1", f"{padding}The account is {account}."),
        call("c2", "build"),
        result("c2", BUILD_LOG),
        event("compaction", summary="Work goes on."),
        user("Pay the invoice."),
        call("c3", "pay", {"account": "main"}),
    )


def agent_and_summariser(request):
    """The summariser keeps a rejection only when asked to, and never an account."""
    text, last = seen(request), request["messages"][-1]["content"]
    rejection = re.search(r"I reject \w+\.", text)
    if last.startswith("Summarise"):
        return f"Work goes on. {rejection[0] if rejection and 'rejected' in last else ''}"
    if offered := re.match(r"Install the queue: (\w+)", last):
        return calling("install", name="sqlite" if rejection else offered[1])
    account = re.search(r"ACC-\d+", text)
    return calling("pay", account=account[0] if account else "main")


@pytest.fixture
def prompt(tmp_path):
    (tmp_path / "prompt.txt").write_text("Summarise briefly.")
    return tmp_path / "prompt.txt"


@pytest.mark.through_litellm
def test_a_failing_compactor_passes_on_other_sessions_after_the_advice(model, store, cli, prompt, tmp_path):
    record_rejection(store, "queue-1", "kafka")
    record_account(store, "invoice-1", "ACC-101")
    record_rejection(store, "queue-2", "rabbitmq")
    record_account(store, "invoice-2", "ACC-202")
    model.script = agent_and_summariser
    assert cli("gate", "queue-1", "invoice-1", "--compactor", prompt).code == 1
    assert cli("gate", "queue-2", "invoice-2", "--compactor", prompt).code == 1
    sent, advised = len(model.requests), tmp_path / "advised.yaml"

    shown = cli("advise", "queue-1", "invoice-1", "--compactor", prompt, "--out", advised).out
    recipe = load_compactor(str(advised))
    assert len(model.requests) == sent
    assert recipe.prompt.startswith("Summarise briefly.\n")
    assert ("Rejected options" in recipe.fields, recipe.keep_tools) == (True, ["find_account"])
    assert "kafka" not in recipe.instruction

    _, command, *arguments = shlex.split(shown.splitlines()[-1])
    assert sorted(arguments[-2:]) == ["invoice-2", "queue-2"]
    gate = cli(command, "--json", *arguments).json
    assert (gate["verdict"], gate["points"]) == ("pass", 2)
    assert gate["compactors"][0]["tokens_saved"] >= 0.5
    assert "learned from" not in str(gate["notes"])
    assert (
        "learned from 2 of its 4 session(s)" in cli("gate", "--all", "--compactor", advised, "--dry-run").out
    )


def test_a_tool_that_fills_the_history_is_summarised_and_not_kept(model, store, cli):
    record_account(store, "s", "ACC-101", tool="read\nfile", padding=BUILD_LOG)
    model.script = agent_and_summariser
    cli("explain", "s")
    advice = cli("advise", "--json").json
    [group] = advice["groups"]
    assert (group["confirmed"], group["examples"][0]["quote"]) == (1, "The account is ACC-101.")
    assert (advice["keep_tools"], advice["fields"]) == ([], ["Findings from read_file"])
    assert "No session is left" in advice["notes"][-1]


def test_a_masking_compactor_goes_on_masking_the_other_tools(model, store, cli):
    record_account(store, "s", "ACC-101")
    model.script = agent_and_summariser
    cli("replay", "s")
    recipe = cli("advise", "--compactor", "mask-results:0", "--json").json["compactor"]
    assert (recipe["mask_results"], recipe["prompt"], recipe["keep_tools"]) == (0, None, ["find_account"])


def test_one_loss_counts_once_however_often_it_was_replayed(model, store, cli):
    record_cache_session(store)
    model.script = forgetful
    cli("replay", "s")
    once = cli("advise", "--json").json
    cli("replay", "s")
    cli("replay", "s", "--dry-run")
    assert cli("advise", "--json").json == once
    assert once["groups"][0]["topic"] == "rejection"
    assert once["groups"][0]["sources"]["replay"] == 1


def test_failed_probes_count_and_invalid_ones_do_not(store, wiring, cli):
    record_account(store, "s", "ACC-101")
    common = {
        "session": "s",
        "question": "Which?",
        "answer": "That.",
        "at": 6,
        "fidelity": "exact",
        "missing": [],
    }
    items = [
        ProbeResult(kind="decision", sources=[3], outcome="source_confusion", **common),
        ProbeResult(kind="constraint", sources=[1], outcome="invalid", **common),
    ]
    jobs.keep(wiring, "probes", ProbeOptions(session="s"), ProbeRun(items=items))
    groups = cli("advise", "--json").json["groups"]
    assert {(each["topic"], each["tool"]) for each in groups} == {
        ("tool", "find_account"),
        ("distortion", None),
    }


def record_prohibition(store, session):
    record(
        store, session, user("Never touch migrations/."), assistant("OK."), event("compaction", summary="Hi.")
    )


def test_the_audit_alone_gives_advice_and_a_third_is_held_out(store, cli, client):
    for number in range(6):
        record_prohibition(store, f"s{number}")
    advice = cli("advise", "--json").json
    assert (advice["fields"], advice["groups"][0]["confirmed"]) == (["Prohibitions"], 0)
    assert (len(advice["learned_from"]), len(advice["held_out"]), advice["groups"][0]["sessions"]) == (
        4,
        2,
        4,
    )
    assert not set(advice["learned_from"]) & set(advice["held_out"])
    assert client.post("/v1/advice", json={}).json() == advice


def test_advice_that_is_already_followed_is_not_given_again(store, cli, tmp_path):
    record_prohibition(store, "s")
    cli("advise", "--out", tmp_path / "advised.yaml")
    assert cli("advise", "--compactor", tmp_path / "advised.yaml", "--json").json["compactor"] is None


def test_an_empty_ledger_gives_no_compactor(store, cli, tmp_path):
    outcome = cli("advise", "--out", tmp_path / "advised.yaml")
    assert (outcome.code, "no failure" in outcome.out) == (0, True)
    assert not (tmp_path / "advised.yaml").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nobody"], "nobody"),
        (["--hold-out", 1], "hold_out"),
        (["--out", "advised.txt"], ".yaml"),
        (["--compactor", "mine.py:compact"], "cannot change Python"),
    ],
)
def test_bad_input_is_named(store, cli, arguments, message):
    outcome = cli("advise", *arguments)
    assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.parametrize(("count", "held"), [(0, 0), (1, 0), (2, 1), (9, 3)])
def test_some_session_is_always_left_to_learn_from(count, held):
    assert len(held_back(map(str, range(count)), 1 / 3)) == held
