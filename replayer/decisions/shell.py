"""What a shell command does, whatever its spacing, quoting and flags."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

MAX_NESTING = 3

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*+)
      | (?P<redirect>\d{0,2}(?:<<<|<<-?|>>|>&|<&|>\||>|<)|&>>?)
      | (?P<separator>&&|\|\||\|&?|[;&()\n])
      | (?P<word>(?:'[^']*+'?|"(?:[^"\\]++|\\.)*+"?|\\.|[^\s'"\\;&|()<>]++)++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?|\\(.)""", re.DOTALL)
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_PAGERS = frozenset({"head", "tail", "cat", "less", "more"})
_COPIERS = frozenset({"cat", "tee", "git", "gh"})
_PRINTERS = frozenset({"echo", "printf"})
_PROSE_FLAG = re.compile(r"-a?m|--(message|title|body|notes|description)")
_FORCING_FLAGS = frozenset({"--force", "--hard", "--no-verify"})
_SCOPE_FLAGS = frozenset({"-C", "-n", "--namespace", "--context"})
_PROSE_PROGRAMS = frozenset({"git", "gh", "glab", "hg", "svn", "jj"})


@dataclass
class Command:
    """One simple command of a command line."""

    words: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    """The files that it redirects its output to."""
    script: str = ""
    """Its here-document."""
    piped: bool = False
    """Whether it reads the output of the command before it."""
    substitutes: bool = False
    """Whether a word of it runs another command, which is not parsed."""

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0]) if self.words else ""

    @property
    def operands(self) -> list[str]:
        """The subcommand and the operands. `--env=prod` and `--env prod` both give `prod`."""
        found: list[str] = []
        rest = iter(self.words[1:])
        for word in rest:
            flag, equals, value = word.partition("=")
            if word == "--":
                found.extend(rest)
            elif not word.startswith("-"):
                found.append(word)
            elif self.program in _PROSE_PROGRAMS and _PROSE_FLAG.fullmatch(flag):
                if not equals:
                    next(rest, None)
            elif equals:
                found.append(value)
        return [normal_path(word) for word in found]

    @property
    def subcommand(self) -> str:
        """The first operand, past a scope such as that of `git -C app status`."""
        scoped = not _SCOPE_FLAGS.isdisjoint(self.words[1:2])
        return next(iter(self.operands[scoped:]), "")

    @property
    def flags(self) -> set[str]:
        """Without their values. `-rf` gives `-r` and `-f`."""
        found = set()
        for word in takewhile("--".__ne__, self.words[1:]):
            if re.fullmatch("-[a-zA-Z]{1,4}", word):
                found |= {f"-{letter}" for letter in word[1:]}
            elif re.match(r"--?[a-zA-Z]", word):
                found.add(word.partition("=")[0])
        return found

    @property
    def forces(self) -> bool:
        """Whether it overrides a safeguard."""
        return bool(self.flags & _FORCING_FLAGS) or (self.program == "git" and "-f" in self.flags)


def parse(line: str, depth: int = 0) -> list[Command]:
    """The simple commands of a line, with `bash -c '…'` opened up. It accepts any text."""
    commands = []
    for command in _split(line.replace("\r\n", "\n").replace("\\\n", " ")):
        words = command.words
        wraps = command.program in _SHELLS and len(words) == 3 and re.fullmatch(r"-\w*c", words[1])
        if wraps and depth < MAX_NESTING and not command.writes:
            commands += parse(words[2], depth + 1)
        elif words or command.writes:
            commands.append(command)
    return commands


def meaning(commands: list[Command]) -> list[str]:
    """For each command: the program, subcommand and operands, and the files that it redirects."""
    found = []
    for command, following in zip(commands, [*commands[1:], Command()], strict=False):
        if command.piped and command.program in _PAGERS and not command.writes:
            continue
        is_heading = command.program in _PRINTERS and len(commands) > 1
        is_heading &= not (following.piped or command.writes)
        words = [*map(normal_path, command.words[:1]), *(() if is_heading else command.operands)]
        if command.script and command.program not in _COPIERS:
            words.append(" ".join(command.script.split()))  # A program's script, not a file's contents.
        found.append(" ".join([*map(_quoted, words), *_redirections(command)]))
    return found


def respaced(commands: list[Command]) -> str:
    """The whole line, flags included, in one spacing and quoting."""
    return " ; ".join(
        " ".join(filter(None, [*map(_quoted, command.words), *_redirections(command), command.script]))
        for command in commands
    )


def normal_path(word: str) -> str:
    """`./a/` is `a`, and `/a` is not."""
    return posixpath.normpath(word) if "/" in word and "://" not in word else word


def _redirections(command: Command) -> list[str]:
    return [*(f"< {file}" for file in command.reads), *(f"> {file}" for file in command.writes)]


def _quoted(word: str) -> str:
    return repr(word) if " " in word or not word else word


def _split(line: str) -> Iterator[Command]:
    command, redirect, position = Command(), "", 0
    documents: deque[tuple[Command, str]] = deque()
    while token := _TOKEN.search(line, position):
        text, position = token[0], token.end()
        if token.lastgroup == "redirect":
            redirect = text.lstrip("0123456789")
        elif token.lastgroup == "separator":
            yield command
            command, redirect = Command(piped=text in ("|", "|&")), ""
            while text == "\n" and documents:
                owner, delimiter = documents.popleft()
                owner.script, position = _here_document(line, position, delimiter)
        elif token.lastgroup == "word":
            word = _QUOTED.sub(lambda found: found[1] or found[2] or found[3] or "", text)
            command.substitutes |= "`" in text or "$(" in text
            if not redirect or redirect == "<<<":
                command.words.append(word)
            elif redirect.startswith("<<"):
                documents.append((command, word))
            elif word != "/dev/null" and not (redirect.endswith("&") and word.isdigit()):
                (command.reads if redirect == "<" else command.writes).append(normal_path(word))
            redirect = ""
    yield command


def _here_document(line: str, start: int, delimiter: str) -> tuple[str, int]:
    end = re.compile(rf"^[ \t]*+{re.escape(delimiter)}[ \t]*+$", re.MULTILINE).search(line, start)
    return (line[start : end.start()], end.end()) if end else (line[start:], len(line))
