"""Tell a call that only looks something up from one that may change something. In doubt, it changes."""

import re

from replayer.decisions import shell
from replayer.decisions.calls import ParsedCall, vocabulary, words_of

_READING = vocabulary(
    "browse calculate cat check count describe fetch find get glob grep inspect list load look lookup ls "
    "query read retrieve search show stat status view"
)
_NEVER_NOUNS = vocabulary(
    "add append apply approve cancel clear create delete execute insert kill modify publish remove rename "
    "replace reset save send submit update write"
)
_WRITING = _NEVER_NOUNS | vocabulary(
    "book charge checkout close commit deploy drop edit exec in install mark merge move out patch pay post "
    "push put refund restart run set start stop transfer upload"
)
_READING_PROGRAMS = vocabulary(
    "[ ag basename cat cd cut date df diff dirname du echo egrep fd file find grep head jq less ls more "
    "nl printenv printf ps pwd readlink realpath rg sed sort stat tail test tr tree true type uname uniq "
    "wc which whoami"
)
_READING_SUBCOMMANDS = {
    "git": {"blame", "describe", "diff", "grep", "log", "ls-files", "ls-tree", "rev-parse", "show", "status"},
    "docker": {"images", "inspect", "logs", "ps"},
    "kubectl": {"describe", "get", "logs", "top"},
    "npm": {"list", "ls", "outdated", "view"},
    "pip": {"freeze", "list", "show"},
}
_WRITING_FLAGS = {
    "fd": r"-[xX]|--exec.*",
    "find": r"-(delete|exec|execdir|ok|okdir|fprint.*|fls)",
    "sed": r"-[a-zA-Z]*i.*|--in-place.*",
    "sort": r"-o.*|--output.*",
}
_WRITING_SQL = re.compile(
    r"(?i)(?:^|[;(])\s*+(alter|create|delete|drop|grant|insert|merge|mutation|replace|truncate|update)\b"
)


def is_lookup(call: ParsedCall) -> bool:
    if call.command_line is not None:
        return bool(call.commands) and all(map(_only_reads, call.commands))
    if call.is_note or (call.paths and call.fields.get("command") == "view"):
        return True
    if str(call.fields.get("method", "GET")).upper() not in ("GET", "HEAD"):
        return False
    if any(_WRITING_SQL.search(str(call.fields.get(name, ""))) for name in ("sql", "query", "statement")):
        return False
    words = words_of(call.name.rpartition("__")[2])
    verbs = [word for word in words if word in _READING or word in _WRITING]
    # The first verb says what a tool does (`get_commit`), unless the name joins two (`search_replace`).
    if "and" in words or "or" in words or words[:1] == ["check"] or _NEVER_NOUNS.intersection(words[-1:]):
        return bool(verbs) and _READING.issuperset(verbs)
    return bool(verbs) and verbs[0] in _READING and (verbs[0] != "status" or len(words) <= 2)


def _only_reads(command: shell.Command) -> bool:
    if command.writes or command.substitutes:
        return False
    if command.program == "gh":
        return not {"checks", "diff", "list", "status", "view"}.isdisjoint(command.operands[1:2])
    if command.program == "git" and command.operands in (["branch"], ["remote"], ["tag"]):
        return True
    if subcommands := _READING_SUBCOMMANDS.get(command.program):
        return command.subcommand in subcommands
    writing = _WRITING_FLAGS.get(command.program)
    return command.program in _READING_PROGRAMS and not (
        writing and any(re.fullmatch(writing, word) for word in command.words[1:])
    )
