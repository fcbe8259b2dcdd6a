"""A recording's parameters, in a form and combination that the target accepts."""

from ledger.codec import Json
from replayer.providers.target import Target, load_litellm

# A list, because litellm also takes an endpoint, a key and a forged reply as parameters.
# `seed` would make all draws equal, and `context_management` would compact the history under test.
PASSED_ON = frozenset(
    {"temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty", "stop"}
    | {"max_tokens", "max_completion_tokens", "tool_choice", "parallel_tool_calls"}
    | {"reasoning_effort", "thinking", "output_config", "response_format", "verbosity"}
)
NO_EFFECT = frozenset(
    {"api", "metadata", "user", "store", "stream", "stream_options", "include", "service_tier", "n"}
    | {"prompt_cache_key", "cache_control"}
)
"""They do not change what the model decides, so leaving them out is not worth a word."""
TOOL_PARAMS = frozenset({"parallel_tool_calls", "tool_choice"})
NEAREST_EFFORT = {"minimal": "low", "xhigh": "high", "max": "high"}
LEAST_THINKING = 1024
"""Anthropic's smallest budget."""


def sendable_params(recorded: Json, given: Json, target: Target, has_tools: bool, missing: list[str]) -> Json:
    """`given` are the user's, which replace recorded ones. What is left out is named in `missing`."""
    params = _in_chat_form({name: value for name, value in recorded.items() if value is not None}, target)
    if "max_tokens" in given:  # The limit has two names, and a provider refuses a request with both.
        params.pop("max_completion_tokens", None)
    ignored = NO_EFFECT if has_tools else NO_EFFECT | TOOL_PARAMS
    params = {name: value for name, value in (params | given).items() if name not in ignored}

    def leave_out(name: str, why: str) -> None:
        if name in params:
            del params[name]
            what = f"--{name.replace('_', '-')}" if name in given else f"the parameter `{name[:60]}`"
            missing.append(f"{what}, {why}")

    for name in sorted(params.keys() - PASSED_ON):
        leave_out(name, "which a replay never sends")
    if not target.is_claude and "reasoning_effort" in params:
        leave_out("thinking", "which says the same as `reasoning_effort`")
    _fit_effort(params, target, missing)
    for name in [name for name in params if not _takes(target, name, params)]:
        if params[name] in ("none", {"type": "disabled"}):  # It does not think anyway.
            del params[name]
        leave_out(name, f"which {target.name} does not take")
    if not target.is_claude:
        return params
    # For an older Claude, litellm makes a budget of an effort. It must be held below the limit too.
    mapped = "reasoning_effort" in params and _mapped(target, reasoning_effort=params["reasoning_effort"])
    if mapped and thinking_budget(mapped):
        del params["reasoning_effort"]
        params.setdefault("thinking", mapped["thinking"])
    limit = params.get("max_tokens") or params.get("max_completion_tokens")
    if isinstance(limit, int) and thinks(params):
        if limit <= LEAST_THINKING:
            for name in ("thinking", "reasoning_effort"):
                leave_out(name, f"since {limit} output tokens leave no room to think")
        elif thinking_budget(params) >= limit:
            params["thinking"] = params["thinking"] | {"budget_tokens": max(limit // 2, LEAST_THINKING)}
            missing.append(f"part of the thinking budget, which must be below {limit} output tokens")
    if thinks(params):
        for name in ("temperature", "top_k", "top_p"):
            if params.get(name) != 1:
                leave_out(name, "which Claude does not take while it thinks")
    if "temperature" in params:
        leave_out("top_p", "which Claude does not take beside a temperature")
    return params


def thinks(params: Json) -> bool:
    thinking = params.get("thinking")
    is_on = isinstance(thinking, dict) and thinking.get("type") in ("enabled", "adaptive")
    return is_on or params.get("reasoning_effort") not in (None, "none")


def thinking_budget(params: Json) -> int:
    match params.get("thinking"):
        case {"budget_tokens": int(tokens)}:
            return tokens
    return 0


def _in_chat_form(params: Json, target: Target) -> Json:
    """The Responses API and Anthropic nest settings that litellm takes under the chat API's names."""
    nested: dict[str, Json] = {
        "reasoning": {"effort": "reasoning_effort", "summary": None, "generate_summary": None},
        "text": {"format": "response_format", "verbosity": "verbosity"},
        "output_config": {"format": "response_format"}
        | {"effort": "output_config" if target.provider == "anthropic" else "reasoning_effort"},
    }
    renamed = {"text_format": "response_format", "output_format": "response_format"}
    renamed |= {"stop_sequences": "stop", "max_output_tokens": "max_tokens"}
    flat: Json = {}
    for name, value in params.items():
        if name not in nested or not isinstance(value, dict):
            flat[renamed.get(name, name)] = value
            continue
        for field, setting in value.items():
            if setting is not None and (new := nested[name].get(field, f"{name}.{field}")):
                flat[new] = {field: setting} if new == name else setting
    match flat.get("response_format"):
        case {"type": "json_schema", "schema": _}:
            given: Json = flat["response_format"]
            schema = {"name": "response"} | {name: value for name, value in given.items() if name != "type"}
            flat["response_format"] = {"type": "json_schema", "json_schema": schema}
        case {"type": "text"}:
            del flat["response_format"]
    return flat


def _takes(target: Target, name: str, params: Json) -> bool:
    """Asks litellm, which would otherwise drop the parameter without a word."""
    if name == "output_config":
        return target.is_claude and bool(target.facts.get("supports_output_config", not target.facts))
    if name == "top_k":
        return not target.is_openai and target.facts.get("supports_sampling_params", True)
    if name in TOOL_PARAMS or not target.provider:
        return True
    # OpenAI's newer models take a temperature only while they do not reason.
    reasons = name in ("temperature", "top_p") and target.is_openai and target.facts.get("supports_reasoning")
    beside = {"reasoning_effort": params.get("reasoning_effort")} if reasons else {}
    return _mapped(target, **{name: params[name]}, **beside) is not None


def _mapped(target: Target, **params: object) -> Json | None:
    """What litellm makes of these parameters, or None where the target does not take them."""
    litellm, name = load_litellm(), target.name.removeprefix(f"{target.provider}/").removeprefix("responses/")
    try:
        mapped: Json = litellm.utils.get_optional_params(
            model=name, custom_llm_provider=target.provider, drop_params=False, **params
        )
    except Exception as error:  # Any other fault shows, and is explained, when the request is sent.
        return None if isinstance(error, litellm.UnsupportedParamsError) else {}
    return mapped


def _fit_effort(params: Json, target: Target, missing: list[str]) -> None:
    """Only some models have the lowest and the highest levels. The others get the nearest."""
    for holder, name in ((params, "reasoning_effort"), (params.get("output_config"), "effort")):
        effort = str(holder.get(name)) if isinstance(holder, dict) else ""
        lacks = target.facts.get("supports_reasoning") and not target.facts.get(
            f"supports_{effort}_reasoning_effort"
        )
        if holder and lacks and effort in NEAREST_EFFORT:
            holder[name] = NEAREST_EFFORT[effort]
            missing.append(f"the effort `{effort}`, which {target.name} lacks; it gets `{holder[name]}`")
