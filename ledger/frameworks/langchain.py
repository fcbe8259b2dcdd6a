"""Record a LangChain or LangGraph agent, with its summaries and trimming."""

import re
from collections.abc import Callable, Collection
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import Any, Unpack
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, LLMResult

from ledger.codec import Json
from ledger.destination import DeliveryOptions, Destination
from ledger.encoding import plain
from ledger.formats.chat import message_entries
from ledger.formats.reply import ProviderReply
from ledger.frameworks.interrupts import answers_in, requests_in
from ledger.recorder import Recorder
from ledger.tracking.request import read_config, read_messages
from ledger.wrap.sender import CallSender, Exchange

SKIP = "turnledger:skip"
"""Tag a model call with this to keep it out of the session."""
_CALL_BLOCKS = ("function_call", "tool_call", "tool_call_chunk", "invalid_tool_call")
RECORDERS = 200
"""How many threads keep their recorder, which saves sending each request whole."""


class _ThreadRecorder(Recorder):
    def record(self, type: str, data: Any, *, id: str | None = None, time: str | None = None) -> str:
        """Nobody can call its `check`, so it keeps no copy of what it sends."""
        return self._producer.send(type, data, id, time)[0]


@dataclass
class _Conversation:
    """A thread, or an agent inside one of its tools. Its recorder is made at its first model call."""

    thread: str
    open: Callable[[], Recorder]
    answers: list[Json] = field(default_factory=list)
    """The approvals with which the run was resumed."""

    @cached_property
    def log(self) -> Recorder:
        return self.open()


@dataclass
class _ToolRun:
    outer: "_ToolRun | None"
    inside: _Conversation
    parent: Callable[[], Json]
    running: bool = True


# Not the callback's own state, since a tool may give its agent a callback of its own.
_tool_run: ContextVar[_ToolRun | None] = ContextVar("turnledger_tool_run", default=None)


class LedgerCallback(BaseCallbackHandler):
    """Pass it as `config={"callbacks": [callback]}`, or once with `graph.with_config`.

    Args:
        log: A ledger's URL, for one callback that serves the whole process: each `thread_id` is a session.
            Or a `Recorder`, to put every call into its session.
        nodes: Record only the model calls of these LangGraph nodes.
        about: With a URL, what `Recorder.describe` gets for each thread, such as `agent` and `labels`.
        options: With a URL, the options of `Recorder`.
    """

    run_inline = True  # In order, and recording never waits for the network.

    def __init__(
        self,
        log: Recorder | str,
        *,
        nodes: Collection[str] = (),
        about: Json | None = None,
        **options: Unpack[DeliveryOptions],
    ) -> None:
        if isinstance(log, str):
            Destination.of(log, options)  # A bad URL is an error now, and not a warning at each call.
        self._log, self._about, self._options = log, about or {}, options
        self._nodes = {nodes} if isinstance(nodes, str) else set(nodes)
        self._recorder = lru_cache(RECORDERS)(self._new_recorder)
        self._chains: dict[UUID, _Conversation] = {}
        self._tools: dict[UUID, _ToolRun] = {}
        self._waiting: dict[UUID, tuple[CallSender, Exchange]] = {}

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        is_outermost = kwargs.get("parent_run_id") not in self._chains
        conversation = self._chains[run_id] = self._conversation(run_id, kwargs)
        if is_outermost and (answers := answers_in(inputs)):
            conversation.answers = answers
            with (sender := conversation.log.tracker).quietly("an approval"):
                sender.approve(answers)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._chains.pop(run_id, None)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if (conversation := self._chains.pop(run_id, None)) and (requests := requests_in(error)):
            with (sender := conversation.log.tracker).quietly("a request for approval"):
                sender.approve(requests)

    def on_tool_start(self, serialized: Any, input_str: str, *, run_id: UUID, **kwargs: Any) -> None:
        caller, call_id = self._conversation(run_id, kwargs), kwargs.get("tool_call_id")
        # A run that is resumed has a new id, but the same place among the graph's checkpoints.
        place = (kwargs.get("metadata") or {}).get("langgraph_checkpoint_ns") or run_id
        name = sha256(f"{place} {call_id}".encode()).hexdigest()[:8]

        def subagent() -> Recorder:
            child = caller.log.subagent(call_id, name=name, agent=(serialized or {}).get("name"))
            child.tracker.approve(caller.answers)
            return child

        def parent() -> Json:
            return {"session": caller.log.session, "call_id": call_id}

        self._tools[run_id] = _ToolRun(
            _running_tool(), _Conversation(caller.thread, subagent, caller.answers), parent
        )
        _tool_run.set(self._tools[run_id])

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        if tool := self._tools.pop(run_id, None):
            tool.running = False  # This may run in another context, so the variable cannot be reset here.

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self.on_tool_end(None, run_id=run_id)

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        metadata = kwargs.get("metadata") or {}
        elsewhere = self._nodes and metadata.get("langgraph_node") not in self._nodes
        if elsewhere or _summarises(metadata) or SKIP in (kwargs.get("tags") or ()):
            return
        sender = self._conversation(run_id, kwargs).log.tracker
        with sender.quietly("a request"):
            converted = [(each, sent) for each in messages[0] for sent in _as_openai(each)]
            request = read_messages([sent for _, sent in converted])
            for piece in request.pieces:
                piece.summary |= _summarises(converted[piece.index or 0][0].additional_kwargs)
            model = {"model": metadata.get("ls_model_name")}
            request.config |= read_config(model | (kwargs.get("invocation_params") or {}))
            self._waiting[run_id] = sender, sender.begin(request)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        if run_id in self._waiting:
            sender, exchange = self._waiting.pop(run_id)
            with sender.quietly("a reply"):
                sender.finish(exchange, _reply(response) or ProviderReply([]))

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if run_id in self._waiting:
            sender, exchange = self._waiting.pop(run_id)
            with sender.quietly("a failed call"):
                streamed = kwargs.get("response")
                if streamed and (reply := _reply(streamed)):
                    reply.status = "error" if isinstance(error, Exception) else "aborted"
                    sender.finish(exchange, reply)
                sender.fail(error)

    def _conversation(self, run_id: UUID, run: Json) -> _Conversation:
        if known := self._chains.get(run.get("parent_run_id") or run_id):
            return known
        log, tool = self._log, _running_tool()
        given = (run.get("metadata") or {}).get("thread_id") if isinstance(log, str) else log.session
        if tool and (given is None or str(given) == tool.inside.thread):
            return tool.inside
        thread = str(run_id if given is None else given)

        def recorder() -> Recorder:
            found = self._recorder(log, thread) if isinstance(log, str) else log
            if tool:  # An agent in a tool, with a thread of its own.
                found.describe(parent=tool.parent())
            return found

        return _Conversation(thread, recorder)

    def _new_recorder(self, url: str, thread: str) -> Recorder:
        log = _ThreadRecorder(url, _session_of(thread), **self._options)
        if self._about:
            log.describe(**self._about)
        return log


def _running_tool() -> _ToolRun | None:
    tool = _tool_run.get()
    while tool and not tool.running:
        tool = tool.outer
    return tool


def _session_of(thread: str) -> str:
    """The thread's id, as far as a session's id can hold it."""
    name = re.sub(r"[/\x00-\x1f\x7f-\x9f]|^\.\.?$", "_", thread)[:200] or "_"
    return name if name == thread else f"{name[:190]}-{sha256(thread.encode()).hexdigest()[:8]}"


def _summarises(marks: Json) -> bool:
    """How `SummarizationMiddleware` marks both its own model call and the message that it writes."""
    return marks.get("lc_source") == "summarization"


def _reply(response: LLMResult) -> ProviderReply | None:
    generation = next((each for batch in response.generations for each in batch), None)
    if not isinstance(generation, ChatGeneration) or not isinstance(said := generation.message, AIMessage):
        return None
    if not (said.content or said.tool_calls or said.invalid_tool_calls):
        return None
    entries = [entry for sent in _as_openai(said) for entry in message_entries(sent)]
    return ProviderReply(entries, said.id, plain(said.usage_metadata))


def _as_openai(message: BaseMessage) -> list[Json]:
    # As blocks, since several parts would otherwise be joined into one text.
    form: Any = "string" if isinstance(message.content, str) else "block"
    converted: list[Json] = plain(convert_to_openai_messages([message], text_format=form))
    if isinstance(message, AIMessage):
        first = converted[0]
        first["tool_calls"] = first.get("tool_calls", []) + [
            {"id": call["id"], "function": {"name": call["name"], "arguments": call["args"] or ""}}
            for call in message.invalid_tool_calls
        ]
        if isinstance(first["content"], list):  # Each call may be a block of the content too.
            first["content"] = [part for part in first["content"] if part["type"] not in _CALL_BLOCKS]
    elif converted and getattr(message, "status", None) == "error":
        converted[0]["is_error"] = True
    return converted
