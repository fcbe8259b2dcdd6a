"""One request to a model through litellm, and what it costs."""

import logging
import re
import threading
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, ClassVar

from ledger.codec import Json, load_or_error
from ledger.errors import BadInput
from ledger.formats.sealed import reasoning_part
from ledger.tokens import estimate_tokens
from replayer.providers.errors import explained
from replayer.providers.outgoing import Outgoing, outgoing
from replayer.providers.params import thinks
from replayer.providers.responses import holds_summary, respond
from replayer.providers.target import Target, load_litellm
from replayer.request import NoDecision, Reply, Request, SealRejected, ToolCall, Unusable

EXPECTED_OUTPUT_TOKENS = 500
EXPECTED_THINKING_TOKENS = 1500
FINISHED = frozenset({"stop", "length", "tool_calls", "function_call"})

_BROKEN_OFF = re.compile(r"error|abort|cancel|malformed|refus", re.IGNORECASE)


@dataclass(frozen=True)
class Model:
    name: str
    """A litellm name, such as `anthropic/claude-sonnet-5-5`."""
    api_base: str | None = None
    params: Json = field(default_factory=dict)
    """Sampling parameters that override a request's."""
    timeout: float = 300
    reasoning_rejected: threading.Event = field(default_factory=threading.Event, init=False, compare=False)
    """Set once the provider has rejected recorded reasoning, which is then no longer sent."""

    default_calls: ClassVar[int | None] = None
    """The cap on a run's calls where the user gives none."""

    def __post_init__(self) -> None:
        # Some providers read a URL in the name as their endpoint.
        if "://" in self.name or not re.fullmatch(r"[\w.:@+/\[\]-]{1,200}", self.name):
            raise BadInput(f"{self.name[:80]!r} is not a model name; write it like openai/gpt-6-sol")

    @cached_property
    def target(self) -> Target:
        return Target(self.name, self.api_base)

    def sibling(self, name: str) -> "Model":
        """Another model with these settings. Another provider's key is never sent to this one's endpoint."""
        same_provider = Target(name).provider == self.target.provider
        return Model(name, self.api_base if same_provider else None, self.params, self.timeout)

    @property
    def window(self) -> int | None:
        """How many input tokens fit, where litellm knows the model."""
        window: int | None = self.target.facts.get("max_input_tokens")
        return window

    @property
    def priced(self) -> bool:
        return self.target.facts.get("input_cost_per_token") is not None

    def fits(self, request: Request) -> bool:
        """False where the request is known to be too long. Otherwise only a call can tell."""
        return self.window is None or request.tokens <= self.window

    def refusal(self, request: Request) -> str | None:
        """Why this model cannot be given the request at all."""
        return None

    def price(self, input_tokens: int, output_tokens: int, *, cached: bool = False) -> float | None:
        """Of one call. Its input is read from the prompt cache, or else written to it, at a premium."""
        if not self.priced:
            return None
        rate = self.target.rate("input_cost_per_token", input_tokens) or 0.0
        if input_tokens >= self.target.facts.get("prompt_cache_min_tokens", 1024):
            kind = "cache_read_input_token_cost" if cached else "cache_creation_input_token_cost"
            rate = self.target.rate(kind, input_tokens) or rate
        return input_tokens * rate + output_tokens * (
            self.target.rate("output_cost_per_token", input_tokens) or 0
        )

    def most_output(self, request: Request) -> int | None:
        """The limit on a reply's tokens, thinking included: the request's, or else the model's own."""
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
        limits = (self.params.get("max_tokens"), *map(request.params.get, names))
        limit = next((each for each in limits if isinstance(each, int) and each > 0), None)
        return limit or self.target.facts.get("max_output_tokens")

    def expected_output(self, request: Request) -> int:
        reasons = thinks(request.params) or request.params.keys() & {"reasoning", "output_config"}
        usual = EXPECTED_OUTPUT_TOKENS + (EXPECTED_THINKING_TOKENS if reasons else 0)
        return min(usual, self.most_output(request) or usual)

    def unsent(self, request: Request) -> list[str]:
        """What the request holds and this model is not sent."""
        return self._outgoing(request).missing

    def _outgoing(self, request: Request) -> Outgoing:
        return outgoing(
            request, self.target, self.params, with_reasoning=not self.reasoning_rejected.is_set()
        )

    def complete(self, request: Request) -> Reply:
        """Send exactly one request."""
        sent = self._outgoing(request)
        for line in sent.missing:
            if line.startswith("--"):
                _warn_once(f"not sent: {line}")
        if sent.arguments["tools"] and self.name.startswith("ollama/"):
            raise Unusable(f"{self.name} only imitates tool calls; use ollama_chat/{self.name[7:]}")
        send = respond if any(map(holds_summary, sent.arguments["messages"])) else load_litellm().completion
        try:
            response = send(
                api_base=self.api_base,
                timeout=self.timeout,
                num_retries=0,
                max_retries=0,
                drop_params=True,
                **sent.arguments,
            )
        except Exception as error:
            cause = explained(error, self.name, request.tokens, self.timeout)
            if isinstance(cause, SealRejected):
                self.reasoning_rejected.set()
            raise cause from None
        return self._reply(response, request, sent.tool_names)

    def _reply(self, response: Any, request: Request, tool_names: dict[str, str]) -> Reply:
        if not response.choices:
            raise NoDecision(f"{self.name} answered without a reply")
        choice = response.choices[0]
        message = choice.message
        # litellm turns the finish reasons that it doesn't know into `stop`.
        native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason") or ""
        if refusal := getattr(message, "refusal", None) or (message.provider_specific_fields or {}).get(
            "refusal"
        ):
            raise NoDecision(f"{self.name} refused to answer: {_storable(str(refusal))[:200]}")
        if choice.finish_reason not in FINISHED or _BROKEN_OFF.search(native):
            raise NoDecision(f"{self.name} broke off its reply: {native or choice.finish_reason}")
        calls = [_call(call, self.name, tool_names) for call in message.tool_calls or ()]
        text = message.content or ""
        truncated, empty = "length" in (choice.finish_reason, native), not (text.strip() or calls)
        if truncated and (empty or any(isinstance(call.arguments, str) for call in calls)):
            raise NoDecision(f"{self.name} ran out of output tokens before it decided; raise --max-tokens")
        if empty:
            raise NoDecision(f"{self.name} gave an empty reply")
        reply = Reply(text=_storable(text), calls=calls, truncated=truncated, reasoning=_reasoning(message))
        usage = getattr(response, "usage", None)
        counted = bool(usage and usage.prompt_tokens)
        reply.input_tokens = usage.prompt_tokens if usage and counted else request.tokens
        reply.output_tokens = (
            usage.completion_tokens if usage and counted else estimate_tokens(reply.message())
        )
        # litellm's figure knows the price of cached tokens, but is 0 where the provider gave no usage.
        billed = response._hidden_params.get("response_cost") if counted and self.priced else None
        reply.cost = billed or self.price(reply.input_tokens, reply.output_tokens)
        return reply


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("turnledger").warning(message)


def _reasoning(message: Any) -> list[Json]:
    """Kept only with calls, since the request that answers them must hold it."""
    fields = ("thinking_blocks", "reasoning_items") if message.tool_calls else ()
    return [reasoning_part(dict(block)) for name in fields for block in getattr(message, name, None) or ()]


def _call(call: Any, model: str, tool_names: dict[str, str]) -> ToolCall:
    function = getattr(call, "function", None)
    if not (function and function.name):
        raise NoDecision(f"{model} made a tool call without a function's name")
    raw = _storable(function.arguments or "{}")
    parsed = load_or_error(raw.encode())
    name = tool_names.get(function.name) or _storable(function.name)
    return ToolCall(
        name=name, arguments=parsed if isinstance(parsed, dict) else raw, call_id=_storable(call.id or "")
    )


def _storable(text: str) -> str:
    """Without lone surrogates."""
    return text.encode(errors="replace").decode()
