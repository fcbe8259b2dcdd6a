"""Token usage, as providers and runtimes report it."""

from typing import Any

# OpenAI's count includes cached tokens. Anthropic and pi give them apart.
_PROMPT_FIELDS = (
    ("prompt_tokens",),
    ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    ("input", "cacheRead", "cacheWrite"),
)


def counts(usage: Any) -> dict[str, int]:
    """The token counts of a usage record, without its prices and breakdowns."""
    fields = usage.items() if isinstance(usage, dict) else ()
    return {name: n for name, n in fields if type(n) is int and 0 <= n < 2**63}


def prompt_tokens(usage: Any) -> int:
    """The size of the request as the provider counted it, or 0."""
    for names in _PROMPT_FIELDS if isinstance(usage, dict) else ():
        if total := sum(n for name in names if type(n := usage.get(name)) is int and 0 < n < 2**40):
            return total
    return 0
