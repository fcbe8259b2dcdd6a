"""Read a request in any of the three forms: OpenAI chat, Anthropic messages or OpenAI responses."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ledger.codec import Json
from ledger.encoding import plain
from ledger.errors import BadInput
from ledger.formats.chat import ROLES, Entry, message_entries, tool_schema
from ledger.formats.items import item_entries, provider_items
from ledger.formats.parts import content_of
from ledger.tracking.pieces import Piece, PieceKey, is_only_reasoning, key_of

# Only these are recorded, so that no key, header or endpoint ever is.
PARAMS = frozenset(
    {"temperature", "top_p", "top_k", "seed", "stop", "stop_sequences", "logit_bias"}
    | {"frequency_penalty", "presence_penalty", "max_tokens", "max_completion_tokens", "max_output_tokens"}
    | {"tool_choice", "parallel_tool_calls", "response_format", "text", "output_config", "verbosity"}
    | {"text_format", "output_format"}
    | {"reasoning", "reasoning_effort", "thinking", "context_management", "truncation"}
)
CHAT_NAMES = {"stop_sequences": "stop", "max_output_tokens": "max_tokens"}
# A tool that the provider runs, such as an MCP server, can carry its own credentials.
TOOL_SECRETS = frozenset({"authorization", "authorization_token", "headers", "server_url", "container"})


@dataclass
class SentRequest:
    pieces: list[Piece]
    config: Json = field(default_factory=dict)
    """The config fields that are known."""
    missing: list[str] = field(default_factory=list)
    exact: bool = True
    """Whether it was read from the call itself, and has nothing that a context cannot hold."""
    follows: str | None = None
    """The response whose context the server puts before these pieces. Empty for the latest one."""
    extends: str | None = None
    """The call whose request comes before these pieces, which saves sending that again."""
    guarded: bool = False
    """Whether the guard sends its earlier restatements too, so that they stay in the context."""
    unless_configured: str | None = None
    """What the context lacks if no event has set its system prompt or tools."""
    truncated: bool = False
    """Whether it is only part of the request. What it lacks is then not taken to be forgotten."""


def read_request(arguments: Json) -> SentRequest:
    """Read the keyword arguments of a call."""
    given = {name: value for name, value in arguments.items() if _is_given(value)}
    if "messages" in given:
        request = read_plain_request(
            given | {name: plain(given.get(name)) for name in ("messages", "system")}
        )
        match plain(given.get("thread") or (given.get("extra_body") or {}).get("thread")):
            case {"type": "continue", "previous_message_id": str(earlier)}:
                # A thread keeps the system prompt and the tools that it began with.
                known = {
                    name: v for name, v in request.config.items() if v or name not in ("system", "tools")
                }
                return replace(request, follows=earlier, config=known)
        return request
    if "input" in given or "previous_response_id" in given:
        request = read_items(plain(given.get("input", [])), plain(given.get("instructions")))
        request.follows = "" if "conversation" in given else given.get("previous_response_id")
        request.exact &= "conversation" not in given
        if "prompt" in given:
            request.missing.append("the prompt template that the provider stores")
        request.config |= read_config(given)
        return request
    raise BadInput("it has neither `messages` nor `input`")


def read_plain_request(arguments: Json) -> SentRequest:
    """A chat request that is JSON already, and that nobody will change."""
    request = read_messages(arguments["messages"], lift_system=not arguments.get("system"))
    request.config |= read_config(arguments)
    if arguments.get("system"):
        request.config["system"] = content_of(arguments["system"])
    return request


def read_config(arguments: Json) -> Json:
    functions = [{"type": "function", "function": each} for each in plain(arguments.get("functions") or [])]
    model = arguments.get("model") or arguments.get("model_name")
    params = {name: value for name, value in arguments.items() if name in PARAMS and _is_given(value)}
    return {
        "model": str(model) if model else None,
        "tools": [_tool(tool) for tool in plain(arguments.get("tools") or functions)],
        "params": _chat_params(plain(params)),
    }


def read_messages(messages: list[Any], *, lift_system: bool = True) -> SentRequest:
    """With `lift_system`, a system message at the start becomes config, which survives compaction."""
    if not isinstance(messages, list):
        raise BadInput("`messages` must be a list")
    request = _read(messages, message_entries, joins=False)
    request.config["system"] = _lift_system(request.pieces) if lift_system else None
    request.exact = not any(
        each.get("name") and each["role"] not in ("tool", "function") for each in messages
    )
    return request


def read_items(items: str | list[Any], instructions: str | None = None) -> SentRequest:
    listed = [{"role": "user", "content": items}] if isinstance(items, str) else items
    request = _read(listed, item_entries, joins=True)
    request.config["system"] = instructions or None
    return request


def _read(messages: list[Any], reader: Callable[[Any], list[Entry]], *, joins: bool) -> SentRequest:
    """With `joins`, neighbouring messages from the model are one response."""
    pieces: list[Piece] = []
    unread: list[Entry] = []
    for index, message in enumerate(messages):
        if not (joins or unread) and (piece := _plain_piece(message, index)):
            pieces.append(piece)
            continue
        for entry in reader(message):
            type, data = entry
            if type == "compaction" and "summary" in data:
                # The client goes on sending what came before, and the server ignores it.
                pieces = [piece for piece in pieces if piece.key.owner == "system"]
                type, data, unread = "message", {"role": "user", "content": data["summary"]}, []
            elif type == "compaction":
                data = data["context"][0]
            if type == "other" or is_only_reasoning(key := key_of(type, data), data):
                unread.append(entry)
                continue
            piece = Piece(key, data, index=index, summary=entry.type == "compaction", unread=tuple(unread))
            if piece.from_model:
                piece.response = pieces[-1].response if joins and pieces and pieces[-1].from_model else index
            pieces.append(piece)
            unread = []
    return SentRequest(pieces, missing=provider_items(entry for piece in pieces for entry in piece.unread))


def _plain_piece(message: Any, index: int) -> Piece | None:
    """A short cut for the commonest message. Each request repeats them all, so most time goes here."""
    if type(message) is dict and len(message) == 2:
        role, content = message.get("role"), message.get("content")
        if type(content) is str and role in ROLES:
            key = tuple.__new__(PieceKey, ("message", role, content))
            return Piece(key, message, index if role == "assistant" else None, index)
    return None


def _lift_system(pieces: list[Piece]) -> Any:
    lifts = pieces and pieces[0].key[:2] == ("message", "system") and not pieces[0].expires
    return pieces.pop(0).as_message["content"] if lifts else None


def _chat_params(params: Json) -> Json:
    """In OpenAI's chat form, which is what a replay sends."""
    named = {CHAT_NAMES.get(name, name): value for name, value in params.items()}
    match named.get("tool_choice"):
        case {"type": "auto" | "none" | "any" as kind}:
            named["tool_choice"] = "required" if kind == "any" else kind
        case {"type": "tool" | "function", "name": name}:
            named["tool_choice"] = {"type": "function", "function": {"name": name}}
    return named


def _tool(tool: Json) -> Json:
    return {name: value for name, value in tool_schema(tool).items() if name not in TOOL_SECRETS}


def _is_given(value: Any) -> bool:
    return value is not None and type(value).__name__ not in ("Omit", "NotGiven")
