import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware, wrap_model_call
from langchain_core.messages import trim_messages
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from ledger.frameworks.langchain import SKIP, LedgerCallback
from tests.support.chats import stored
from tests.support.providers import assert_rebuilt


def read(path: str) -> str:
    """Read a file."""
    return f"Text of {path}"


def script(number, request):
    if request["model"] == "summariser":
        return f"Gist {number}", []
    asks = request["messages"][-1]["role"] == "user"
    return (None, [("read", {"path": f"{number}{end}"}) for end in "ab"]) if asks else (f"Reply {number}", [])


def converse(log, middleware, how="invoke"):
    agent = create_agent(
        ChatOpenAI(model="m"),
        [read],
        system_prompt="Be brief.",
        middleware=[middleware],
        checkpointer=InMemorySaver(),
    )
    with asyncio.Runner() as loop:
        for turn in range(6):
            config = {"configurable": {"thread_id": "t"}, "callbacks": [LedgerCallback(log)]}
            prompt = {"messages": [("user", f"Prompt {turn}")]}
            if how == "stream":
                list(agent.stream(prompt, config, stream_mode="messages"))
            elif how == "ainvoke":
                loop.run(agent.ainvoke(prompt, config))
            else:
                agent.invoke(prompt, config)


@pytest.mark.parametrize("how", ["invoke", "ainvoke", "stream"])
def test_each_context_equals_its_request_through_summaries(how, providers, log, store):
    providers.script = script
    summariser = ChatOpenAI(model="summariser")
    converse(log, SummarizationMiddleware(summariser, trigger=("messages", 10), keep=("messages", 4)), how)

    main = [request for request in providers.requests if request["model"] == "m"]
    rebuilt = assert_rebuilt(store, log, main)
    assert {(context.fidelity, context.model) for context in rebuilt} == {("exact", "m")}
    summaries = [event.data["summary"] for event in stored(store, log, "compaction")]
    assert len(summaries) == len(providers.requests) - len(main) >= 2
    assert all("Gist" in summary for summary in summaries)
    assert len(store.context("s", history="full").messages) == 1 + 6 * 5


def test_trimming_is_a_compaction_without_a_summary(providers, log, store):
    @wrap_model_call
    def trim(request, handler):
        kept = trim_messages(request.messages, max_tokens=9, token_counter=len, start_on="human")
        return handler(request.override(messages=kept))

    providers.script = script
    converse(log, trim)

    assert_rebuilt(store, log, providers.requests)
    assert [list(event.data) for event in stored(store, log, "compaction")] == [["keep"]] * 4
    assert sum(event.from_human for event in store.events("s")) == 6


def test_tagged_calls_are_left_out_and_failures_are_noted(providers, log, store):
    model, callbacks = ChatOpenAI(model="m", max_retries=0), [LedgerCallback(log)]
    model.invoke("An aside", {"callbacks": callbacks, "tags": [SKIP]})
    model.invoke("Another node's", {"callbacks": [LedgerCallback(log, nodes=["model"])]})
    providers.status = 500
    with pytest.raises(Exception, match="Refused"):
        model.invoke("Hello", {"callbacks": callbacks})

    _, prompt, failure = stored(store, log)
    assert (prompt.data["content"], failure.data["status"]) == ("Hello", 500)
