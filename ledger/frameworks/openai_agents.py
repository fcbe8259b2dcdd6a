"""Record an agent of the OpenAI Agents SDK, whose own sessions delete their history when they compact."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import fields
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    Handoff,
    RunContextWrapper,
    RunHooks,
    SQLiteSession,
    Tool,
    get_current_trace,
    handoff,
)
from agents.items import ModelResponse, TResponseInputItem
from agents.memory import Session
from agents.tool_context import ToolContext

from ledger.codec import Json
from ledger.encoding import plain
from ledger.formats.reply import read_reply
from ledger.frameworks.openai_runs import RunningTool, state_of
from ledger.recorder import Recorder
from ledger.tracking.request import SentRequest, read_config, read_items
from ledger.wrap.sender import Exchange

NO_AGENT = "the instructions and tools; give `agent=` to LedgerSession, or use LedgerHooks"
CHANGING_AGENT = "instructions or tools that change while the agent runs; LedgerHooks records those"


class LedgerSession:
    """A `Session` that keeps in the ledger whatever `inner` holds, and whatever it later deletes.

    A session sees only the conversation. Give `agent` to record the instructions and tools as well.
    """

    def __init__(
        self, log: Recorder, inner: Session | None = None, *, agent: Agent[Any] | None = None
    ) -> None:
        self._inner = inner if inner is not None else SQLiteSession(log.session)
        self._tracker, self._agent, self._run = log.tracker, agent, state_of(log)
        self.session_id = self._inner.session_id
        self.session_settings = getattr(self._inner, "session_settings", None)
        self._seen: list[Any] | None = None
        """What the running agent's model sees: the history that it read, and what it has added since."""
        self._rewriting = False

    def __getattr__(self, name: str) -> Any:
        """The runner looks for optional methods, such as `run_compaction`."""
        return getattr(object.__getattribute__(self, "_inner"), name)

    async def get_items(self, limit: int | None = None, *, wrapper: Any = None) -> list[TResponseInputItem]:
        limits = () if limit is None else (limit,)
        items: list[TResponseInputItem] = await _call(self._inner.get_items, wrapper, *limits)
        # With any other limit the runner is looking at the tail, and not building the model's input.
        if limit in (None, getattr(self.session_settings, "limit", None)):
            self._seen = []
            self._record(items)
            self._rewriting = False
        return items

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: Any = None) -> None:
        if self._seen is None and not self._rewriting:
            await self.get_items(wrapper=wrapper)
        await _call(self._inner.add_items, wrapper, items)
        if not self._rewriting:
            self._run.record_approvals(self._tracker, wrapper, [*(self._seen or ()), *plain(items)])
            self._record(items)

    async def pop_item(self, *, wrapper: Any = None) -> TResponseInputItem | None:
        item: TResponseInputItem | None = await _call(self._inner.pop_item, wrapper)
        if item is not None and self._seen:
            self._seen.pop()
        return item

    async def clear_session(self, *, wrapper: Any = None) -> None:
        await _call(self._inner.clear_session, wrapper)
        # What is added next may be a summary and kept items, in several steps. The next read has it whole.
        self._seen, self._rewriting = None, True

    def _record(self, items: Sequence[Any]) -> None:
        with self._tracker.quietly("the session's history"):
            self._seen = [*(self._seen or ()), *plain(items)]
            request = read_items(self._seen)
            called = {piece.as_call["call_id"] for piece in request.pieces if piece.type == "tool_call"}
            # A limit can cut a result from its call, and the runner then leaves the result out.
            request.pieces = [
                piece for piece in request.pieces if piece.type != "tool_result" or piece.key.owner in called
            ]
            if self._rewriting and len(request.pieces) == 1:
                request.pieces[0].summary = request.pieces[0].from_user
            self._describe(request)
            self._tracker.begin(request)

    def _describe(self, request: SentRequest) -> None:
        agent = self._agent
        if agent is None:
            request.config, request.unless_configured = {}, NO_AGENT
            return
        fixed = not callable(agent.instructions)
        request.config = _config(agent, agent.tools) | ({"system": agent.instructions} if fixed else {})
        optional = any(getattr(tool, "is_enabled", True) is not True for tool in agent.tools)
        if not fixed or optional or agent.handoffs or agent.mcp_servers or agent.prompt:
            request.missing.append(CHANGING_AGENT)


class LedgerHooks(RunHooks[Any]):
    """Records each model call as the runner makes it: after handoffs and input filters, and with usage.

    An agent that runs inside a tool, and is given these hooks too, gets a session of its own.
    """

    def __init__(self, log: Recorder) -> None:
        self._log, self._run = log, state_of(log)
        self._waiting: dict[int, tuple[Recorder, Exchange]] = {}

    async def on_llm_start(
        self,
        context: RunContextWrapper[Any],
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[TResponseInputItem],
    ) -> None:
        tools = await agent.get_all_tools(context)
        with self._log.tracker.quietly("a request"):
            log, items = self._run.recorder_for(context, agent) or self._log, plain(input_items)
            self._run.record_approvals(log.tracker, context, items)
            request = read_items(items, system_prompt)
            request.config |= _config(agent, tools)
            request.exact = False  # The tools are worked out here, not read from the request.
            self._waiting[id(context)] = log, log.tracker.begin(request)

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        if id(context) not in self._waiting:
            return
        log, exchange = self._waiting.pop(id(context))
        with log.tracker.quietly("a reply"):
            usage = {name: getattr(response.usage, name) for name in ("input_tokens", "output_tokens")}
            reply = read_reply(plain({"id": response.response_id, "output": response.output, "usage": usage}))
            log.tracker.finish(exchange, reply)
            gated = {tool.name for tool in agent.tools if getattr(tool, "needs_approval", False) is True}
            for call in (entry.as_call for entry in reply.entries if entry.type == "tool_call"):
                self._run.decided.discard(call["call_id"])
                if log is not self._log:
                    self._run.callers[call["call_id"]] = log
                if call["name"] in gated:
                    log.approval("requested", call_id=call["call_id"])

    async def on_tool_start(self, context: RunContextWrapper[Any], agent: Agent[Any], tool: Tool) -> None:
        if isinstance(context, ToolContext):
            with self._log.tracker.quietly("an approval"):
                log = self._run.callers.pop(context.tool_call_id, self._log)
                self._run.record_approval(log.tracker, context, tool.name, context.tool_call_id)
                self._run.tools[context.tool_call_id] = RunningTool(get_current_trace(), log)

    async def on_tool_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], tool: Tool, result: object
    ) -> None:
        if isinstance(context, ToolContext):
            self._run.tools.pop(context.tool_call_id, None)


def _config(agent: Agent[Any], tools: Sequence[Any]) -> Json:
    handoffs = (each if isinstance(each, Handoff) else handoff(each) for each in agent.handoffs)
    schemas = [_schema(tool) for tool in tools] + [
        _function(each.tool_name, each.tool_description, each.input_json_schema, each.strict_json_schema)
        for each in handoffs
        if each.is_enabled
    ]
    settings = {each.name: getattr(agent.model_settings, each.name) for each in fields(agent.model_settings)}
    return read_config(
        settings | {"model": getattr(agent.model, "model", None) or _name(agent), "tools": schemas}
    )


def _name(agent: Agent[Any]) -> str | None:
    return agent.model if isinstance(agent.model, str) else None


def _schema(tool: Any) -> Json:
    if isinstance(tool, FunctionTool):
        return _function(tool.name, tool.description, tool.params_json_schema, tool.strict_json_schema)
    return {"type": tool.name}


def _function(name: str, description: str, parameters: Json, strict: bool) -> Json:
    function = {"name": name, "description": description, "parameters": parameters, "strict": strict}
    return {"type": "function", "function": function}


def _call(method: Callable[..., Awaitable[Any]], wrapper: Any, *arguments: Any) -> Awaitable[Any]:
    """Pass on the run's context to a session that asks for it."""
    asks = wrapper is not None and "wrapper" in inspect.signature(method).parameters
    return method(*arguments, wrapper=wrapper) if asks else method(*arguments)
