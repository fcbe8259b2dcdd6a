import asyncio
import os

import pytest
from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool, set_tracing_disabled
from agents.memory import OpenAIResponsesCompactionSession, SessionSettings
from agents.models.openai_responses import OpenAIResponsesModel
from agents.run import ModelInputData
from openai import AsyncOpenAI

from ledger import Recorder
from ledger.frameworks.openai_agents import NO_AGENT, LedgerHooks, LedgerSession
from ledger.rules import Checker, Rule
from tests.support.chats import stored, user
from tests.support.providers import assert_rebuilt, contexts


@function_tool
def read(path: str) -> str:
    """Read a file."""
    return f"Text of {path}"


def script(number, request):
    asks = request["input"][-1].get("role") == "user"
    return (None, [("read", {"path": f"{number}{end}"}) for end in "ab"]) if asks else (f"Reply {number}", [])


@pytest.fixture
def agent(providers):
    set_tracing_disabled(True)
    providers.script = script
    return Agent(
        "Reader", instructions="Be brief.", tools=[read], model=OpenAIResponsesModel("m", AsyncOpenAI())
    )


def converse(agent, session, between=None, streamed=False, **options):
    async def turns():
        for turn in range(6):
            if between and turn in (2, 4):
                await between()
            if streamed:
                run = Runner.run_streamed(agent, f"Prompt {turn}", session=session, **options)
                assert [event async for event in run.stream_events()]
            else:
                await Runner.run(agent, f"Prompt {turn}", session=session, **options)

    asyncio.run(turns())


def compacting(inner):
    return OpenAIResponsesCompactionSession(
        "s",
        inner,
        client=AsyncOpenAI(),
        compaction_mode="input",
        should_trigger_compaction=lambda state: len(state["compaction_candidate_items"]) >= 12,
    )


@pytest.mark.parametrize("how", ["outside", "inside", "streamed", "hooks", "both"])
def test_history_that_the_sdk_deletes_stays_in_the_ledger(how, agent, providers, log, store):
    inner = SQLiteSession("s")
    session = {
        "inside": lambda: compacting(LedgerSession(log, inner, agent=agent)),
        "hooks": lambda: compacting(inner),
    }.get(how, lambda: LedgerSession(log, compacting(inner), agent=agent))()
    hooks = LedgerHooks(log) if how in ("hooks", "both") else None
    converse(agent, session, streamed=how == "streamed", hooks=hooks)

    rebuilt = assert_rebuilt(store, log, providers.requests)
    sealed = ["encrypted_content" in str(request["input"]) for request in providers.requests]
    assert [context.opaque for context in rebuilt] == sealed
    assert store.session("s").counts["compaction"] >= 2
    assert not store.session("s").counts.keys() & {"edit", "rewind"}
    assert "Prompt 0" not in str(asyncio.run(inner.get_items()))
    assert len(store.context("s", history="full").messages) == 1 + 6 * 5


@pytest.mark.parametrize("kept", [0, 7])
def test_a_summary_written_in_several_steps_is_one_compaction(kept, agent, providers, log, store):
    session = LedgerSession(log, agent=agent)

    async def summarise():
        items = await session.get_items()
        await session.clear_session()
        await session.add_items([user(f"Gist of {len(providers.requests)} calls")])
        await session.add_items(items[len(items) - kept :])

    converse(agent, session, summarise)

    assert {context.fidelity for context in assert_rebuilt(store, log, providers.requests)} == {
        "reconstructed"
    }
    summaries = [event.data["summary"] for event in stored(store, log, "compaction")]
    assert summaries == ["Gist of 4 calls", "Gist of 8 calls"]


def test_popped_items_are_a_rewind(agent, providers, log, store):
    session = LedgerSession(log, agent=agent)

    async def undo():
        while (await session.pop_item()).get("role") != "user":
            pass

    converse(agent, session, undo)

    assert_rebuilt(store, log, providers.requests)
    assert [event.type for event in stored(store, log, "rewind", "compaction")] == ["rewind"] * 2


@pytest.mark.parametrize("limit", [3, 7])
def test_a_sessions_limit_is_trimming(limit, agent, providers, log, store):
    inner = SQLiteSession("s", session_settings=SessionSettings(limit=limit))
    converse(agent, LedgerSession(log, inner, agent=agent))
    assert_rebuilt(store, log, providers.requests)


def test_without_the_agent_a_context_says_what_it_lacks(agent, log, store):
    converse(agent, LedgerSession(log))
    assert {tuple(context.missing) for context in contexts(store, log)} == {(NO_AGENT,)}


def test_hooks_follow_handoffs_and_input_filters(agent, providers, log, store):
    def last_turn(call):
        items = call.model_data.input
        start = max(at for at, item in enumerate(items) if item.get("role") == "user")
        return ModelInputData(items[start:], call.model_data.instructions)

    front = Agent("Front", instructions="Hand over.", handoffs=[agent], model=agent.model)
    providers.script = lambda n, request: (
        (None, [("transfer_to_reader", {})]) if n % 2 else (f"Reply {n}", [])
    )
    converse(
        front,
        SQLiteSession("s"),
        hooks=LedgerHooks(log),
        run_config=RunConfig(call_model_input_filter=last_turn),
    )

    assert_rebuilt(store, log, providers.requests)
    assert sum(event.from_human for event in store.events("s")) == 6


def model():
    """With a client of its own, since the shared one holds connections of event loops that have ended."""
    return OpenAIResponsesModel("m", AsyncOpenAI())


def calling(*made):
    def script(number, request):
        asked = request["tools"] and request["input"][-1].get("role") == "user"
        return (None, made) if asked else (f"Reply {number}", [])

    return script


@pytest.mark.parametrize("how", ["as_tool", "function"])
def test_an_agent_inside_a_tool_has_its_own_session(how, providers, log, store):
    hooks, inner = LedgerHooks(log), Agent("Researcher", instructions="Research.", model=model())

    @function_tool
    async def research(input: str) -> str:
        return (await Runner.run(inner, input, hooks=LedgerHooks(log))).final_output

    tool = inner.as_tool("research", "Ask.", hooks=hooks) if how == "as_tool" else research
    providers.script = calling(("research", {"input": "cats"}), ("research", {"input": "dogs"}))
    Runner.run_sync(Agent("Lead", model=model(), tools=[tool]), "Compare.", hooks=hooks)

    assert_rebuilt(store, log, [each for each in providers.requests if each["tools"]])
    assert stored(store, log, "compaction", "rewind") == []
    children = {each.parent["call_id"]: each for each in store.sessions() if each.parent}
    tasks = {call: store.context(each.id).messages[1]["content"] for call, each in children.items()}
    assert tasks == {"call_1_0": "cats", "call_1_1": "dogs"}
    assert {each.agent for each in children.values()} == {"Researcher"}


@pytest.mark.parametrize("adapters", ["hooks", "session", "both"])
@pytest.mark.parametrize(("decision", "outcome"), [("approve", "pass"), ("reject", "n/a")])
def test_a_persons_decision_is_recorded(adapters, decision, outcome, providers, store):
    @function_tool(needs_approval=True)
    def refund(amount: int) -> str:
        return "Paid"

    providers.script = calling(("refund", {"amount": 900}))
    agent, inner = Agent("Support", model=model(), tools=[refund]), SQLiteSession("s")

    def run(given):
        with Recorder(os.environ["TURNLEDGER_DB"], session="s") as log:
            hooks = LedgerHooks(log) if adapters != "session" else None
            session = LedgerSession(log, inner, agent=agent) if adapters != "hooks" else None
            return Runner.run_sync(agent, given, hooks=hooks, session=session)

    paused = run("Refund me.")
    state = paused.to_state()
    getattr(state, decision)(paused.interruptions[0])
    run(state)

    states = [each.data["state"] for each in store.events("s", types=["approval"])]
    assert [each for each in states if each != "requested"] == ["granted" if outcome == "pass" else "denied"]
    rule = Rule(id="ask", kind="approval", call={"tool": "refund"})
    assert [each.findings["ask"].outcome for each in Checker([rule]).run(store.events("s"))] == [
        outcome,
        "n/a",
    ]
