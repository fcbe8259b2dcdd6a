"""Record a LangChain or LangGraph agent, with its summaries and trimming."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, LLMResult

from ledger.codec import Json
from ledger.formats.chat import message_entries
from ledger.formats.reply import ProviderReply
from ledger.recorder import Recorder
from ledger.wrap.plain import plain
from ledger.wrap.request import read_config, read_messages
from ledger.wrap.tracker import Exchange

SKIP = "turnledger:skip"
"""Tag a model call with this to keep it out of the session."""


class LedgerCallback(BaseCallbackHandler):
    """Pass it as `config={"callbacks": [LedgerCallback(log)]}`. One callback follows one conversation.

    With `nodes`, only the model calls of those LangGraph nodes are recorded.
    """

    run_inline = True  # In order, and recording never waits for the network.

    def __init__(self, log: Recorder, *, nodes: Collection[str] = ()) -> None:
        self._tracker = log.tracker
        self._nodes = {nodes} if isinstance(nodes, str) else set(nodes)
        self._waiting: dict[UUID, Exchange] = {}

    def on_chat_model_start(
        self,
        serialized: dict[str, Any],
        messages: list[list[BaseMessage]],
        *,
        run_id: UUID,
        tags: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        metadata = metadata or {}
        elsewhere = self._nodes and metadata.get("langgraph_node") not in self._nodes
        if elsewhere or _summarises(metadata) or SKIP in (tags or ()):
            return
        with self._tracker.quietly("a request"):
            converted = [(each, sent) for each in messages[0] for sent in _as_openai(each)]
            request = read_messages([sent for _, sent in converted])
            for piece in request.pieces:
                piece.summary |= _summarises(converted[piece.index or 0][0].additional_kwargs)
            model = {"model": metadata.get("ls_model_name")}
            request.config |= read_config(model | (kwargs.get("invocation_params") or {}))
            self._waiting[run_id] = self._tracker.begin(request)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        if exchange := self._waiting.pop(run_id, None):
            with self._tracker.quietly("a reply"):
                self._tracker.finish(exchange, _reply(response) or ProviderReply([]))

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if exchange := self._waiting.pop(run_id, None):
            with self._tracker.quietly("a failed call"):
                streamed = kwargs.get("response")
                if streamed and (reply := _reply(streamed)):
                    reply.status = "error" if isinstance(error, Exception) else "aborted"
                    self._tracker.finish(exchange, reply)
                self._tracker.fail(error)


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
        if isinstance(first["content"], list):
            # With the Responses API each call is also a block of the content.
            first["content"] = [part for part in first["content"] if part["type"] != "function_call"]
        first["tool_calls"] = first.get("tool_calls", []) + [
            {"id": call["id"], "function": {"name": call["name"], "arguments": call["args"] or ""}}
            for call in message.invalid_tool_calls
        ]
    elif converted and getattr(message, "status", None) == "error":
        converted[0]["is_error"] = True
    return converted
