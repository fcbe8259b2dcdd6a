"""One request to a model through litellm, and what it costs."""

import copy
import logging
import os
import re
import threading
import warnings
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, ClassVar

from ledger.codec import Json, load_or_error
from ledger.errors import BadInput
from ledger.tokens import estimate_tokens
from replayer.outgoing import function_tools, sampling_params, sendable, with_cache_marks
from replayer.request import ModelError, NoDecision, RateLimited, Reply, Request, ToolCall, TooLong, Unusable

EXPECTED_OUTPUT_TOKENS = 500
SHORTEST_KEY = 16
FINISHED = frozenset({"stop", "length", "tool_calls", "function_call"})

_OVERFLOW = re.compile(
    r"context (length|window|size)|(prompt|input|request) is too (long|large)|too many (input )?tokens"
    r"|maximum (number of tokens|prompt length)|reduce the length",
    re.IGNORECASE,
)
_NO_KEY = re.compile(r"api.?key|credentials", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient.quota|check your plan and billing|credit balance", re.IGNORECASE)
_BROKEN_OFF = re.compile(r"error|abort|cancel|malformed", re.IGNORECASE)
_importing = threading.Lock()


@cache
def _litellm() -> Any:
    # Without these, importing litellm contacts hosts that the user never configured.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
    # In its default mode it loads the nearest .env file, which could name an endpoint.
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    # Pydantic remarks on litellm's own types, which a user can do nothing about.
    warnings.filterwarnings("ignore", r"Pydantic serializer warnings|.*`ReadOnly` qualifier", UserWarning)
    with _importing:
        import litellm

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


@dataclass(frozen=True)
class Model:
    name: str
    """A litellm name, such as `anthropic/claude-sonnet-4-5`."""
    api_base: str | None = None
    params: Json = field(default_factory=dict)
    """Sampling parameters that override a request's."""
    timeout: float = 300

    default_calls: ClassVar[int | None] = None
    """The cap on a run's calls where the user gives none."""

    def __post_init__(self) -> None:
        # Some providers read a URL in the name as their endpoint.
        if "://" in self.name or not re.fullmatch(r"[\w.:@+/\[\]-]{1,200}", self.name):
            raise BadInput(f"{self.name[:80]!r} is not a model name; write it like openai/gpt-4o")

    @property
    def window(self) -> int | None:
        """How many input tokens fit, where litellm knows the model."""
        window: int | None = self._facts.get("max_input_tokens")
        return window

    @property
    def priced(self) -> bool:
        return self._facts.get("input_cost_per_token") is not None

    def fits(self, request: Request) -> bool:
        """False where the request is known to be too long. Otherwise only a call can tell."""
        return self.window is None or request.tokens <= self.window

    def refusal(self, request: Request) -> str | None:
        """Why this model cannot be given the request at all."""
        return None

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        if not self.priced:
            return None
        rates = self._facts
        cost = input_tokens * rates["input_cost_per_token"]
        return float(cost + output_tokens * (rates.get("output_cost_per_token") or 0))

    def expected_output(self, request: Request) -> int:
        params = self._params(request)
        limit = params.get("max_tokens") or params.get("max_completion_tokens")
        return min(limit, EXPECTED_OUTPUT_TOKENS) if isinstance(limit, int) else EXPECTED_OUTPUT_TOKENS

    def complete(self, request: Request) -> Reply:
        """Send exactly one request."""
        litellm = _litellm()
        tools = function_tools(request.tools)
        if tools and self.name.startswith("ollama/"):
            raise Unusable(f"{self.name} only imitates tool calls; use ollama_chat/{self.name[7:]}")
        messages = sendable(request.messages, to_openai=self.name.startswith(("openai/", "gpt")))
        if "claude" in self.name or self.name.startswith("anthropic/"):
            messages = with_cache_marks(messages)
        try:
            response = litellm.completion(
                model=self.name,
                api_base=self.api_base,
                messages=messages,
                tools=copy.deepcopy(tools) or None,  # litellm rewrites schemas in place.
                timeout=self.timeout,
                num_retries=0,
                max_retries=0,
                drop_params=True,
                **sampling_params(self._params(request), bool(tools)),
            )
        except Exception as error:
            raise self._explained(error, request) from None
        return self._reply(response, request)

    def _params(self, request: Request) -> Json:
        # The limit has two names, and a provider refuses a request with both.
        other_name = {"max_completion_tokens": None} if "max_tokens" in self.params else {}
        return request.params | other_name | self.params

    @cached_property
    def _facts(self) -> Json:
        # litellm's own look-up asks some providers over the network.
        known = _litellm().model_cost
        facts: Json = known.get(self.name) or known.get(self.name.partition("/")[2]) or {}
        return facts

    def _reply(self, response: Any, request: Request) -> Reply:
        if not response.choices:
            raise NoDecision(f"{self.name} answered without a reply")
        choice = response.choices[0]
        # litellm turns the finish reasons that it doesn't know into `stop`.
        native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason") or ""
        if choice.finish_reason not in FINISHED or _BROKEN_OFF.search(native):
            raise NoDecision(f"{self.name} broke off its reply: {native or choice.finish_reason}")
        calls = [_call(call, self.name) for call in choice.message.tool_calls or ()]
        text = choice.message.content or getattr(choice.message, "refusal", None) or ""
        truncated = "length" in (choice.finish_reason, native)
        if truncated and (any(isinstance(call.arguments, str) for call in calls) or not (text or calls)):
            raise NoDecision(f"{self.name} ran out of output tokens before it decided; raise --max-tokens")
        reply = Reply(text=_storable(text), calls=calls, truncated=truncated)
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

    def _explained(self, error: Exception, request: Request) -> ModelError | Unusable:
        litellm = _litellm()
        said = (
            re.sub(r"litellm\.\w+: ", "", _without_keys(str(error))).partition("Traceback (")[0].strip()[:400]
        )
        status = getattr(error, "status_code", None)
        if status == 402 or _NO_CREDIT.search(said):
            return Unusable(f"the account for {self.name} has no credit left: {said}")
        if isinstance(error, litellm.RateLimitError):
            limited = RateLimited(f"{self.name} hit a rate limit; lower --concurrency or try later: {said}")
            limited.retry_after = _retry_after(error)
            return limited
        if isinstance(error, litellm.ContextWindowExceededError) or status == 413 or _OVERFLOW.search(said):
            return TooLong(
                f"the history (about {request.tokens:,} tokens) is too long for {self.name}: {said}"
            )
        if isinstance(error, litellm.Timeout):
            return NoDecision(f"{self.name} timed out after {self.timeout:g} s (TURNLEDGER_MODEL_TIMEOUT)")
        if status in (401, 403) or (status != 400 and _NO_KEY.search(said)):
            return Unusable(f"{self.name} has no valid API key; set its provider's key variable: {said}")
        if "LLM Provider NOT provided" in said:
            return Unusable(f"{self.name!r} names no provider; write it like openai/{self.name}")
        if status == 404:
            return Unusable(f"{self.name} was not found; check --model and --api-base: {said}")
        if isinstance(error, litellm.APIConnectionError) or "Connection error" in said:
            return ModelError(f"cannot reach {self.name}; check --api-base and the network: {said}")
        return ModelError(f"{self.name} gave an error{f' ({status})' if status else ''}: {said}")


def _without_keys(message: str) -> str:
    """An endpoint may echo the key that it refuses, and an error is stored and shown in CI."""
    for name, value in os.environ.items():
        if name.endswith("_API_KEY") and len(value) >= SHORTEST_KEY:
            message = message.replace(value, f"${name}")
    return message


def _retry_after(error: Exception) -> float:
    asked = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "")
    return float(asked) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else 0.0


def _call(call: Any, model: str) -> ToolCall:
    function = getattr(call, "function", None)
    if not (function and function.name):
        raise NoDecision(f"{model} made a tool call without a function's name")
    raw = _storable(function.arguments or "{}")
    parsed = load_or_error(raw.encode())
    arguments = parsed if isinstance(parsed, dict) else raw
    return ToolCall(name=_storable(function.name), arguments=arguments, call_id=_storable(call.id or ""))


def _storable(text: str) -> str:
    """Without lone surrogates."""
    return text.encode(errors="replace").decode()
