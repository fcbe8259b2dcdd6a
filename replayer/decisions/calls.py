"""A tool call, and the key arguments that make two calls the same decision."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from ledger.codec import Json, canonical, load_or_error
from replayer.decisions import shell

KeyArguments = Mapping[str, Sequence[str]]
"""For a tool's name, the arguments that matter. `a.b` names a nested one."""

SHORT_TEXT = 120
SHORT_CODE = 1000
"""For an address, an id or a statement."""

_REMARKS = frozenset({"description", "explanation", "justification", "rationale", "reason", "thought"})
_FREE_TEXT = _REMARKS | {
    *("body", "comment", "content", "contents", "details", "instructions", "message", "note", "notes"),
    *("plan", "prompt", "question", "reasoning", "subject", "summary", "text", "title"),
    *("comments", "desc", "memo", "msg", "remarks", "thoughts"),
}
_NOTE_TOOLS = frozenset({"think", "todowrite", "updateplan", "writetodos"})
_SHELL_ARGUMENTS = ("command", "cmd", "commands", "script")
_SHELL_TOOLS = frozenset({"bash", "shell", "sh", "zsh", "terminal", "powershell"})
_RUNNING = frozenset({"exec", "execute", "run"})
_FILE_TOOLS = frozenset({"file", "files", "read", "write", "edit", "editor", "patch", "view", "replace"})
_PATH_WORDS = frozenset({"path", "paths", "file", "files", "filename", "filepath", "dir", "directory"})
_PATH_NAMES = frozenset({"source", "src", "destination", "dest", "dst", "target", "from", "to"})
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Key(NamedTuple):
    """What is compared of a call."""

    tool: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.tool}({', '.join(self.arguments)})"


@dataclass(frozen=True)
class ParsedCall:
    name: str
    arguments: Json | str
    """An object, or the raw text where that is not one."""

    @classmethod
    def of(cls, name: str, arguments: Json | str) -> Self:
        parsed = load_or_error(arguments.encode(errors="replace")) if isinstance(arguments, str) else None
        return cls(name, parsed if isinstance(parsed, dict) else arguments or {})

    @cached_property
    def fields(self) -> Json:
        return self.arguments if isinstance(self.arguments, dict) else {"input": self.arguments}

    @cached_property
    def paths(self) -> list[str]:
        """The files of a file tool. Empty for any other."""
        if _FILE_TOOLS.isdisjoint(words := words_of(self.name)):
            return []
        found = []
        for name, value in leaves(self.fields):
            if not isinstance(value, str):
                continue
            if (name in _PATH_NAMES and "file" in words) or _last_word(name) in _PATH_WORDS:
                found.append(shell.normal_path(value))
            elif value.lstrip().startswith("*** Begin Patch"):
                found += sorted(shell.normal_path(path.strip()) for path in _PATCHED_FILE.findall(value))
        return found

    @cached_property
    def command_line(self) -> str | None:
        """What a shell tool runs. None for any other."""
        words = words_of(self.name)
        is_shell = not _SHELL_TOOLS.isdisjoint(words)
        runs = is_shell or not _RUNNING.isdisjoint(words)
        for name in () if self.paths else (*_SHELL_ARGUMENTS, "input") if is_shell else _SHELL_ARGUMENTS[:2]:
            value = self.fields.get(name)
            if isinstance(value, list) and all(isinstance(word, str) for word in value):
                return "\n".join(value) if name == "commands" or len(value) == 1 else shlex.join(value)
            if isinstance(value, str) and (runs or len(value.split()) > 1 or len(self._content) == 1):
                return value
        return None

    @cached_property
    def commands(self) -> list[shell.Command]:
        return shell.parse(self.command_line or "")

    @property
    def is_note(self) -> bool:
        """Whether the agent only writes to itself, in a to-do list or a plan."""
        return self.name.lower().replace("_", "") in _NOTE_TOOLS

    def key(self, named: KeyArguments) -> Key:
        if self.name in named:
            return Key(self.name, tuple(sorted(self._named(named[self.name]))))
        if self.is_note:
            return Key(self.name, ())
        if self.command_line is not None:
            return Key(self.name, tuple(shell.meaning(self.commands)))
        if self.paths:
            operation = self.fields.get("command")  # An editor tool views, creates or replaces.
            by_name = ParsedCall(self.name, dict(sorted(self.fields.items())))
            return Key(self.name, (*([operation] if isinstance(operation, str) else []), *by_name.paths))
        short = (f"{name}={_shown(value)}" for name, value in leaves(self.fields) if _is_key(name, value))
        return Key(self.name, tuple(sorted(short)))

    @cached_property
    def exactly(self) -> Key:
        """The whole call, without its spacing and its remarks to the user."""
        if self.command_line is not None:
            return Key(self.name, (shell.respaced(self.commands),))
        return Key(self.name, (canonical(self._content),))

    @cached_property
    def prose(self) -> dict[str, str]:
        """The arguments that are wording. Commands, paths and file contents never are."""
        if self.paths or self.command_line is not None:
            return {}
        texts = ((name, value) for name, value in leaves(self._content) if isinstance(value, str))
        return {name: text for name, text in texts if " " in text.strip() or _last_word(name) in _FREE_TEXT}

    @property
    def _content(self) -> Json:
        return {name: value for name, value in self.fields.items() if name not in _REMARKS}

    def has(self, name: str) -> bool:
        return any(self._named([name]))

    def _named(self, names: Sequence[str]) -> Iterator[str]:
        for name, value in leaves(self.fields):
            if any(f"{name}.".startswith(f"{wanted}.") for wanted in names):
                is_line = isinstance(value, str) and value == self.command_line
                yield f"{name}={shell.respaced(self.commands) if is_line else _shown(value)}"


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


def words_of(name: str) -> list[str]:
    """`getUserDetails` and `get_user_details` give the same three words."""
    return [word.lower() for word in _WORD.findall(name)]


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value with its dotted name. A null is the same as an absent argument."""
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, f"{name}.{step}" if name else str(step))
    elif value is not None:
        yield name, value


def _last_word(name: str) -> str:
    return next(reversed(words_of(name)), "")


def _is_key(name: str, value: Any) -> bool:
    if not isinstance(value, str):
        return True
    is_code = len(value.split(maxsplit=1)) == 1 or _last_word(name) in ("sql", "statement")
    limit = SHORT_CODE if is_code else SHORT_TEXT
    return len(value) <= limit and _last_word(name) not in _FREE_TEXT


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return " ".join(value.split())
    return canonical(int(value) if isinstance(value, float) and value.is_integer() else value)
