"""Offer every tool that the client runs, and none that the provider would run."""

import copy
import hashlib
import re
from collections.abc import Collection, Iterable, Iterator

from ledger.codec import Json
from ledger.formats.chat import tool_schema
from replayer.providers.target import Target

MOST_IN_CHAT = 128
"""OpenAI's chat API refuses more tools."""

_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_TEXTS, _NUMBERS = {"type": "array", "items": _TEXT}, {"type": "array", "items": _NUMBER}
_EDITING: Json = dict.fromkeys(("command", "path", "file_text", "old_str", "new_str", "insert_text"), _TEXT)
_EDITING |= {"insert_line": _NUMBER, "view_range": _NUMBERS}
_SCREEN = ("Use the screen, mouse and keyboard.", {"action": _TEXT, "coordinate": _NUMBERS, "text": _TEXT})

_BUILT_IN: dict[str, tuple[str, Json]] = {
    "bash": ("Run a command in a bash shell.", {"command": _TEXT, "restart": {"type": "boolean"}}),
    "text_editor": ("Work on a file. Commands: view, create, str_replace, insert.", _EDITING),
    "memory": (
        "Work on the files in /memories. Commands: view, create, str_replace, insert, delete, rename.",
        _EDITING | {"old_path": _TEXT, "new_path": _TEXT},
    ),
    "computer": _SCREEN,
    "computer_use_preview": _SCREEN,
    "local_shell": ("Run a program with its arguments.", {"command": _TEXTS, "working_directory": _TEXT}),
    "shell": ("Run shell commands.", {"commands": _TEXTS, "timeout_ms": _NUMBER}),
    "apply_patch": (
        "Change a file with a diff. Types: create_file, update_file, delete_file.",
        {"type": _TEXT, "path": _TEXT, "diff": _TEXT},
    ),
}
"""Tools that a request names by type alone: what each does, and its arguments, the required one first."""
_KNOWN_TO_CLAUDE = ("bash", "text_editor", "memory")


def sendable_tools(
    tools: list[Json], called: Collection[str], target: Target, missing: list[str]
) -> list[Json]:
    """What is left out or altered is named in `missing`. Past a limit, the `called` tools are kept first."""
    by_name: dict[str, Json] = {}
    for tool in _flattened(tools):
        name = name_of(tool)
        if (function := _as_function(tool)) is None:
            missing.append(f"the tool `{name[:60]}`, which the provider itself would run")
        elif _kind(tool) in _KNOWN_TO_CLAUDE and target.provider == "anthropic":
            by_name.setdefault(name, {"name": name} | tool)
        else:
            if tool.get("type") not in ("function", "tool_search"):
                missing.append(
                    f"the provider's own form of the tool `{name[:60]}`; it is offered as a function"
                )
            by_name.setdefault(name, {"type": "function", "function": _adapted(function, target)})
    if target.is_openai and not target.uses_responses and len(by_name) > MOST_IN_CHAT:
        for name in sorted(by_name, key=lambda name: name not in called)[MOST_IN_CHAT:]:
            del by_name[name]
        missing.append(f"the tools past the first {MOST_IN_CHAT}, which is all that {target.name} takes")
    return copy.deepcopy(list(by_name.values()))  # litellm rewrites schemas in place.


def offered_names(tools: list[Json]) -> set[str]:
    return {name_of(tool) for tool in _flattened(tools) if _as_function(tool)}


def name_of(tool: Json) -> str:
    inner = tool.get("function") or tool.get("custom")
    name = (inner if isinstance(inner, dict) else tool).get("name")
    return str(name or _kind(tool).removesuffix("_use_preview"))


def valid_name(name: str) -> str:
    """One that every provider takes. A digest keeps two altered names apart."""
    if re.fullmatch(r"[a-zA-Z_][\w-]{0,63}", name, re.ASCII):
        return name
    plain = re.sub(r"[^a-zA-Z0-9_-]|^(?=[\d-])", "_", name)[:55]
    return f"{plain}_{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"


def _flattened(tools: Iterable[Json]) -> Iterator[Json]:
    for tool in tools:
        if tool.get("type") == "namespace":
            yield from _flattened(each for each in tool.get("tools") or () if isinstance(each, dict))
        else:
            yield tool_schema(tool)


def _kind(tool: Json) -> str:
    """Its type, without the date that Anthropic adds."""
    return re.sub(r"_\d{8}$", "", str(tool.get("type")))


def _as_function(tool: Json) -> Json | None:
    name = name_of(tool)
    if isinstance(tool.get("function"), dict):
        return {"name": name, **tool["function"]}
    if _kind(tool) == "tool_search" and tool.get("execution") == "client":
        return {"name": name} | {key: tool[key] for key in ("description", "parameters") if key in tool}
    if _kind(tool) == "custom":
        inner = tool["custom"] if isinstance(tool.get("custom"), dict) else tool
        description, fields = inner.get("description") or name, {"input": _TEXT}
    elif _kind(tool) in _BUILT_IN:
        description, fields = _BUILT_IN[_kind(tool)]
    else:
        return None
    parameters = {"type": "object", "properties": fields, "required": [*fields][:1]}
    return {"name": name, "description": description, "parameters": parameters}


def _adapted(function: Json, target: Target) -> Json:
    function = function | {"name": valid_name(str(function["name"]))}
    if target.is_openai:  # The Responses API makes a schema strict unless it is told otherwise.
        function.setdefault("strict", False)
    match function.get("parameters"):
        case {"properties": dict(fields)} if not fields and "gemini" in target.name:
            del function["parameters"]
    return function
