import asyncio
import os

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware, wrap_model_call
from langchain_core.messages import trim_messages
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from ledger import Recorder
from ledger.frameworks.langchain import SKIP, LedgerCallback
from ledger.responses import points
from ledger.rules import Checker, Rule
from tests.support.chats import stored
from tests.support.providers import assert_rebuilt, shown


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


def refund(amount: int) -> str:
    """Pay back."""
    return "Paid"


def calling(*made):
    """A script that makes these calls after each prompt, where it is offered the first one's tool."""

    def script(number, request):
        offered = made[0][0] in [tool["function"]["name"] for tool in request.get("tools", ())]
        return (
            (None, made) if offered and request["messages"][-1]["role"] == "user" else (f"Reply {number}", [])
        )

    return script


def test_one_callback_serves_every_thread_of_a_process(providers, store):
    providers.script = script
    callback = LedgerCallback(os.environ["TURNLEDGER_DB"], about={"agent": "support"})
    agent = create_agent(ChatOpenAI(model="m"), [read], checkpointer=InMemorySaver()).with_config(
        callbacks=[callback]
    )

    async def converse(thread):
        for turn in range(2):
            await agent.ainvoke(
                {"messages": [("user", f"{thread} {turn}")]}, {"configurable": {"thread_id": thread}}
            )

    async def main():
        await asyncio.gather(*map(converse, ["a", "b", "c/d"]))

    asyncio.run(main())
    Recorder(os.environ["TURNLEDGER_DB"], session="a").flush()
    assert [name[:3] for name in store.session_ids()] == ["a", "b", "c_d"]
    for session, thread in zip(store.sessions(), ["a", "b", "c/d"], strict=True):
        own = [each for each in providers.requests if each["messages"][0]["content"] == f"{thread} 0"]
        rebuilt = [store.context(session.id, point.at) for point in points(store.events(session.id))]
        assert [shown(context.model_dump()) for context in rebuilt] == [shown(each) for each in own]
        assert (len(own), session.agent, session.counts.get("compaction")) == (4, "support", None)


@pytest.mark.parametrize(("how", "own_callback"), [("invoke", False), ("ainvoke", False), ("invoke", True)])
def test_an_agent_inside_a_tool_has_its_own_session(how, own_callback, providers, log, store):
    inner = create_agent(ChatOpenAI(model="m"), [], system_prompt="Research.")

    def research(topic: str) -> str:
        """Ask the researcher."""
        config = {"callbacks": [LedgerCallback(log)]} if own_callback else None
        return inner.invoke({"messages": [("user", topic)]}, config)["messages"][-1].content

    providers.script = calling(("research", {"topic": "cats"}), ("research", {"topic": "dogs"}))
    outer = create_agent(ChatOpenAI(model="m"), [research])
    done = getattr(outer, how)({"messages": [("user", "Compare.")]}, {"callbacks": [LedgerCallback(log)]})
    if how == "ainvoke":
        asyncio.run(done)

    assert_rebuilt(store, log, [each for each in providers.requests if each.get("tools")])
    assert stored(store, log, "compaction", "rewind") == []
    children = {each.parent["call_id"]: each for each in store.sessions() if each.parent}
    assert {each.parent["session"] for each in children.values()} == {"s"}
    tasks = {call: store.context(each.id).messages[1]["content"] for call, each in children.items()}
    assert tasks == {"call_1_0": "cats", "call_1_1": "dogs"}


@pytest.mark.parametrize("mode", ["batched", "per_call"])
@pytest.mark.parametrize(("decision", "outcome"), [("approve", "pass"), ("reject", "n/a")])
def test_a_persons_decision_is_recorded_though_another_process_asked(
    mode, decision, outcome, providers, store
):
    providers.script = calling(("read", {"path": "a"}), ("refund", {"amount": 900}))
    middleware = HumanInTheLoopMiddleware({"refund": True}, interrupt_mode=mode)
    agent = create_agent(
        ChatOpenAI(model="m"), [read, refund], middleware=[middleware], checkpointer=InMemorySaver()
    )
    answer = {"decisions": [{"type": decision}]} if mode == "batched" else {"type": decision}
    for given in ({"messages": [("user", "Refund me.")]}, Command(resume=answer)):
        with Recorder(os.environ["TURNLEDGER_DB"], session="s") as log:
            agent.invoke(given, {"configurable": {"thread_id": "t"}, "callbacks": [LedgerCallback(log)]})

    approvals = [(each.data["state"], each.data["call_id"]) for each in stored(store, log, "approval")]
    assert approvals == [
        ("requested", "call_1_1"),
        ("granted" if outcome == "pass" else "denied", "call_1_1"),
    ]
    rule = Rule(id="ask", kind="approval", call={"tool": "refund"})
    assert next(Checker([rule]).run(store.events("s"))).findings["ask"].outcome == outcome


@pytest.mark.parametrize("responses_api", [False, True])
def test_the_blocks_of_output_version_v1_give_one_call(responses_api, providers, log, store):
    providers.script = lambda number, _: ("Looking.", [("read", {"path": "a"})] * (number == 1))
    model = ChatOpenAI(model="m", output_version="v1", use_responses_api=responses_api)
    create_agent(model, [read]).invoke({"messages": [("user", "Hi")]}, {"callbacks": [LedgerCallback(log)]})

    assert assert_rebuilt(store, log, providers.requests)[-1].fidelity == "exact"
    assert len(stored(store, log, "tool_call")) == 1
