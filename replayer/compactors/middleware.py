"""A LangChain middleware object as the compactor, so that a gate runs the code that ships."""

import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, SummarizationMiddleware
from langchain_core.messages import AIMessage, convert_to_messages, convert_to_openai_messages
from langchain_core.runnables import RunnableLambda
from langgraph.graph.message import add_messages
from langgraph.runtime import Runtime

from ledger.codec import canonical
from ledger.errors import BadInput, LedgerError
from ledger.tokens import estimate_tokens
from replayer.compactors.compactor import Messages, Summarise
from replayer.compactors.function import Function, Project
from replayer.model import Model
from replayer.providers.errors import explained
from replayer.providers.messages import as_object
from replayer.request import NoDecision, Reply, Request

SUMMARIES = 3


@dataclass(frozen=True)
class ChatModel(Model):
    """The middleware's own model. As a `Model`, its calls are capped, stored and left out of a dry run."""

    chat: Any = field(default=None, compare=False)

    @classmethod
    def of(cls, chat: Any) -> "ChatModel":
        about = chat._get_ls_params()
        name = f"{about.get('ls_provider')}/{about.get('ls_model_name') or type(chat).__name__}"
        # Its settings are part of a stored sample's key.
        settings = canonical(
            [about, str(chat._identifying_params), str(getattr(chat, "openai_api_base", ""))]
        )
        return cls(name, params={"max_tokens": about.get("ls_max_tokens"), "settings": settings}, chat=chat)

    def complete(self, request: Request) -> Reply:
        try:
            answer = self.chat.invoke(request.messages)
        except Exception as error:
            raise explained(error, self.name, request.tokens, self.timeout) from None
        if not answer.text.strip():
            raise NoDecision(f"{self.name} gave an empty reply")
        usage = answer.usage_metadata or {}
        used = (
            usage.get("input_tokens") or request.tokens,
            usage.get("output_tokens") or estimate_tokens(answer.text),
        )
        return Reply(text=answer.text, input_tokens=used[0], output_tokens=used[1], cost=self.price(*used))


class Middleware:
    def __init__(self, name: str, middleware: AgentMiddleware, project: Project) -> None:
        self.name, self.middleware, self.project = name, middleware, project
        self.summariser, self.variants = None, 1
        if not (_overrides(middleware, "before_model") or _overrides(middleware, "wrap_model_call")):
            raise BadInput(f"{name} has neither `before_model` nor `wrap_model_call`, so it cannot compact")
        if isinstance(middleware, SummarizationMiddleware):
            if getattr(middleware, "summarizer", None):
                raise BadInput(
                    f"{name}: the calls of its `summarizer` cannot be capped; make that a chat model"
                )
            self.summariser = ChatModel.of(getattr(middleware, "_summary_chat_model", middleware.model))
            self.variants = SUMMARIES

    def compact(self, messages: Messages, summarise: Summarise) -> Messages:
        failures: list[LedgerError] = []

        def ask(prompt: str) -> AIMessage:
            try:
                return AIMessage(summarise([], prompt))
            except LedgerError as error:  # Raised later, since some versions would make it the summary.
                failures.append(error)
                return AIMessage("")

        middleware: Any = copy.copy(self.middleware)
        if self.summariser:
            middleware._should_summarize = lambda *_: True  # The gate has chosen where to compact.
            caller = "_summary_model" if hasattr(middleware, "_summary_model") else "model"
            setattr(middleware, caller, RunnableLambda(ask))
        function = Function(self.name, partial(_seen_by_model, middleware), project=self.project)
        compacted = function.compact(messages, summarise)
        if failures:
            raise failures[0]
        return compacted


def _overrides(middleware: AgentMiddleware, hook: str) -> bool:
    return getattr(type(middleware), hook) is not getattr(AgentMiddleware, hook)


def _seen_by_model(middleware: Any, messages: Messages) -> Messages:
    """Run its hooks as an agent does before a call."""
    for call in (call for message in messages for call in message.get("tool_calls") or ()):
        call["function"]["arguments"] = as_object(call["function"]["arguments"])
    given: Any = convert_to_messages(messages)
    state: Any = {"messages": add_messages([], given)}
    update = middleware.before_model(state, Runtime()) or {}
    state["messages"] = add_messages(state["messages"], update.get("messages", []))
    if _overrides(middleware, "wrap_model_call"):

        def handler(request: Any) -> ModelResponse:
            state["messages"] = request.messages
            return ModelResponse([AIMessage("")])

        model: Any = getattr(middleware, "model", None)
        request = ModelRequest(model=model, messages=state["messages"], state=state, runtime=Runtime())
        middleware.wrap_model_call(request, handler)
    return convert_to_openai_messages(list(state["messages"]))
