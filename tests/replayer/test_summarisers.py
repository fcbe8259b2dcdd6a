"""A compactor's own model, input limit or LangChain middleware, through the gate."""

import pytest
from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware

from replayer.compactors import as_compactor
from replayer.model import Model
from tests.replayer.test_compactors import HISTORY
from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import failure, seen
from tests.support.sessions import REJECTION, forgetful
from turnledger import Ledger

MIDDLEWARE = """
from langchain.agents.middleware import SummarizationMiddleware
from langchain_openai import ChatOpenAI

writer = ChatOpenAI(model="writer", base_url={base!r}, max_retries=0)
shipped = SummarizationMiddleware(writer, trigger=("tokens", 100_000), keep=("messages", 1))
whole = SummarizationMiddleware(writer, keep=("messages", 1), trim_tokens_to_summarize=None)
"""


@pytest.fixture
def gate(model, store, cli, tmp_path, monkeypatch):
    """The rejection lies 6,000 tokens before the compaction. A summary keeps it if its writer read it."""
    record(
        store,
        "s",
        *(
            user("Add a cache. " + REJECTION),
            call("c1", "read_file", "free text"),
            result("c1", "code " * 5000),
        ),
        *(assistant("Read."), user("Plan it."), assistant("Planned."), user("Ok."), assistant("Ready.")),
        *(
            event("compaction", summary="Recorded."),
            user("Install it."),
            call("c2", "bash", {"cmd": "pip install x"}),
        ),
    )

    def script(request):
        if request["model"] != "writer":
            return forgetful(request)
        return REJECTION if REJECTION in seen(request) else "We add a cache."

    model.script = script
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agent.py").write_text(MIDDLEWARE.format(base=model.base))
    for name, limit in (("limited", "input_limit: 4000"), ("whole", "")):
        (tmp_path / f"{name}.yaml").write_text(f"prompt: Summarise.\nmodel: openai/writer\n{limit}")
    return lambda compactor, *more: cli("gate", "s", "--compactor", compactor, "--json", *more)


def summaries(model):
    return sum(request["model"] == "writer" for request in model.requests)


@pytest.mark.parametrize(
    ("compactor", "verdict"),
    [
        ("limited.yaml", "fail"),
        ("whole.yaml", "pass"),
        ("agent.py:shipped", "fail"),
        ("agent.py:whole", "pass"),
    ],
)
def test_a_summariser_that_reads_only_the_end_loses_the_rule(gate, model, compactor, verdict):
    report = gate(compactor).json
    assert (report["verdict"], summaries(model), report["calls"]) == (verdict, 3, len(model.requests))
    assert gate(compactor).json["calls"] == 0


@pytest.mark.parametrize("compactor", ["whole.yaml", "agent.py:whole"])
def test_the_summariser_is_held_to_the_caps(gate, model, compactor):
    assert gate(compactor, "--dry-run", "--samples", 1).json["calls"] == 3 + 3
    assert model.requests == []
    assert gate(compactor, "--max-calls", 2).json["verdict"] == "inconclusive"
    assert (summaries(model), len(model.requests)) == (2, 2)


def test_a_middlewares_failed_call_is_no_summary(gate, model):
    model.script = lambda request: failure(500) if request["model"] == "writer" else forgetful(request)
    outcome = gate("agent.py:whole")
    assert (outcome.code, "openai/writer gave an error" in outcome.err) == (2, True)


def test_python_takes_a_function_itself(gate):
    with Ledger() as ledger:
        assert ledger.gate(["s"], compactors=[lambda messages: "A cache."]).verdict == "fail"


def test_middleware_that_edits_the_request_is_a_compactor_too():
    editing = ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=1, keep=1, placeholder="gone")])
    results = [
        each["content"] for each in as_compactor(editing).compact(HISTORY, None) if each["role"] == "tool"
    ]
    assert results == ["gone", "gone", "more files"]


def test_another_providers_summariser_does_not_get_this_endpoint():
    model = Model("openai/mine", "http://127.0.0.1:1/v1")
    assert (model.sibling("openai/b").api_base, model.sibling("anthropic/b").api_base) == (
        model.api_base,
        None,
    )
