"""Say what a provider's error means for the run: end it, wait, or drop the sample."""

import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from replayer.providers.target import load_litellm
from replayer.request import ModelError, NoDecision, RateLimited, SealRejected, TooLong, Unusable

SHORTEST_KEY = 16

_OVERFLOW = re.compile(
    r"context (length|window|size)|(prompt|input|request) is too (long|large)|too many (input )?tokens"
    r"|maximum (number of tokens|prompt length)|reduce the length",
    re.IGNORECASE,
)
_NO_KEY = re.compile(r"api.?key|credentials", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient.quota|check your plan and billing|credit balance", re.IGNORECASE)
_BAD_SEAL = re.compile(
    r"signature|encrypted.content|thinking.? block|blocks? .*cannot be modified", re.IGNORECASE
)
_RETRY_DELAY = re.compile(r"(?:retryDelay\W+|retry in )([0-9]+(?:\.[0-9]+)?)s", re.IGNORECASE)


def explained(error: Exception, model: str, tokens: int, timeout: float) -> ModelError | Unusable:
    litellm, whole = load_litellm(), _without_keys(str(error))
    said = re.sub(r"litellm\.\w+: ", "", whole).partition("Traceback (")[0].strip()[:400]
    status = getattr(error, "status_code", None)
    # Gemini's ordinary rate limit mentions billing too.
    per_minute = model.startswith(("gemini", "vertex")) or "RESOURCE_EXHAUSTED" in whole
    if status == 402 or (_NO_CREDIT.search(said) and not per_minute):
        return Unusable(f"the account for {model} has no credit left: {said}")
    if isinstance(error, litellm.RateLimitError):
        why = f"{model} hit a rate limit; lower --concurrency or try later: {said}"
        return RateLimited(why, _retry_after(error))
    if status in (503, 529) or "overloaded" in said.lower():
        return RateLimited(f"{model} is overloaded; try later: {said}", _retry_after(error))
    if isinstance(error, litellm.ContextWindowExceededError) or status == 413 or _OVERFLOW.search(said):
        return TooLong(f"the history (about {tokens:,} tokens) is too long for {model}: {said}")
    if isinstance(error, litellm.Timeout):
        return NoDecision(f"{model} timed out after {timeout:g} s (TURNLEDGER_MODEL_TIMEOUT)")
    if status == 400 and _BAD_SEAL.search(said):
        return SealRejected(f"{model} rejected the recorded reasoning or summary: {said}")
    if status in (401, 403) or (status != 400 and _NO_KEY.search(said)):
        return Unusable(f"{model} has no valid API key; set its provider's key variable: {said}")
    if "LLM Provider NOT provided" in said:
        return Unusable(f"{model!r} names no provider; write it like openai/{model}")
    if status == 404:
        return Unusable(f"{model} was not found; check --model and --api-base: {said}")
    if isinstance(error, litellm.APIConnectionError) or "Connection error" in said:
        return ModelError(f"cannot reach {model}; check --api-base and the network: {said}")
    return ModelError(f"{model} gave an error{f' ({status})' if status else ''}: {said}")


def _without_keys(message: str) -> str:
    """An endpoint may echo the key that it refuses, and an error is stored and shown in CI."""
    for name, value in os.environ.items():
        if name.endswith("_API_KEY") and len(value) >= SHORTEST_KEY:
            message = message.replace(value, f"${name}")
    return message


def _retry_after(error: Exception) -> float:
    """The seconds that the provider asks for: in a header or, as Gemini does, in the body."""
    headers = getattr(error, "litellm_response_headers", None) or {}
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    asked = _RETRY_DELAY.search(str(error))
    return float(asked[1]) if asked else 0.0
