import asyncio

import pytest
from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool, set_tracing_disabled
from agents.memory import OpenAIResponsesCompactionSession, SessionSettings
from agents.models.openai_responses import OpenAIResponsesModel
from agents.run import ModelInputData
from openai import AsyncOpenAI

from ledger.frameworks.openai_agents import NO_AGENT, LedgerHooks, LedgerSession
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
