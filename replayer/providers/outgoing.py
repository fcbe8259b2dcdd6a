"""The call to litellm that a request becomes, and what it leaves out of the recording."""

from typing import NamedTuple

from ledger.codec import Json
from replayer.providers.messages import is_readable_by, sendable_messages
from replayer.providers.params import sendable_params, thinks
from replayer.providers.target import Target
from replayer.providers.tools import offered_names, sendable_tools, valid_name
from replayer.request import Request


class Outgoing(NamedTuple):
    arguments: Json
    missing: list[str]
    tool_names: dict[str, str]
    """For each tool's name as sent, its name in the recording."""


def outgoing(request: Request, target: Target, given: Json, *, with_reasoning: bool = True) -> Outgoing:
    """`given` are the user's parameters."""
    if request.params.get("api") == "responses" and target.is_openai:
        target = target.over_responses()
    missing: list[str] = []
    called = {call["function"]["name"] for each in request.messages for call in each.get("tool_calls") or ()}
    tools = sendable_tools(request.tools, called, target, missing)
    params = sendable_params(request.params, given, target, bool(tools), missing)
    reasoning = [part for message in request.messages for part in message.get("reasoning", ())]
    with_reasoning &= thinks(params) or "output_config" in params or not target.is_claude
    if not all(with_reasoning and is_readable_by(part, target) for part in reasoning):
        missing.append("earlier reasoning, which only its own provider takes back, with its signature")
    history = request.messages if with_reasoning else [each | {"reasoning": []} for each in request.messages]
    messages = sendable_messages(history, target, missing)
    arguments = {"model": target.name, "messages": messages, "tools": tools or None, **params}
    if target.is_openai or (target.provider == "openai" and not target.api_base):
        arguments["store"] = False  # The Responses API would keep the history for 30 days.
    names = {valid_name(name): name for name in offered_names(request.tools)}
    return Outgoing(arguments, list(dict.fromkeys(missing)), names)
