"""The sentences that a person wrote in a message, apart from the logs and code that they pasted."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from replayer.words import normal

ENDS = 1000
MAX_QUOTE = 400

_BULLET = re.compile(r"\s*(?:(?:[-*+•]|\d{1,3}[.)]|#{1,6})\s+)*")
_LINE = re.compile(r"^.*$", re.MULTILINE)
_FENCE = re.compile(r"\s*(?:```|~~~)(?!.*```)")
_QUOTE_MARK = re.compile(r'["“”](?<!\d")')
_TAG = re.compile(r"\s*<([a-zA-Z][\w-]*)(?:\s[^>]*)?>")
_STOP = re.compile(r"(?<=[.!?。])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\b[A-Z]\.)\s+")
_MACHINE = re.compile(
    r"""
    ^\s*(?: [>$❯➜⎿⏺●│┃|✓✗✔✘×{}\]] | //|/\* | @@ | \+\+\+ | ===|---\s\S | diff\s--git | E\s{3}
          | \[?\d{4}[-/]\d\d[-/]\d\d[T\s]\d | (?:[A-Z]\s|\[)?\d\d?:\d\d:\d\d | [A-Z][a-z]{2}\s+\d+\s\d\d:\d\d
          | \[[\w\s:.-]{3,30}\][\s:] | at\s\S+\s?\(.*:\d | File\s".*",\sline | Traceback\s\(
          | (?:ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL|FAIL|FAILED|PASS|PASSED|NOTICE)\b
          | (?i:error|fatal|panic|hint|remote|stderr|stdout|usage)(?:\[\w+\])?: | warning: | npm\s(?:ERR|WARN)
          | [\w.]*(?:Error|Exception|Warning): | [\w./\\-]+\.\w+:\d+: | "[\w-]+":\s | \w+=\S+\s\w+=
          | \w+@[\w.-]+[:\s].*[$%\#]\s
    )
    | [{};]\s*$(?<![a-z];) | \d\d:\d\d:\d\d.*\b(?:ERROR|WARN|INFO|DEBUG)
    """,
    re.VERBOSE,
)
_INTRODUCES_PASTE = re.compile(
    r"""
    \b(?:logs?|output|errors?|trace(?:back)?|stderr|stdout|readme|e-?mail|ticket|feedback|comments?|warning
       |says?|said|wrote|reads|prints?|printed|shows?|returned|got|getting|seeing|pasted?|contents?)\b
       [^:.!]{0,40}:\s*$
    | (?:로그|출력|에러|오류|결과|내용)[^:]{0,20}:\s*$
    | ^---\s*$
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Sentence(NamedTuple):
    text: str
    """Verbatim, and short enough to quote."""
    start: int
    lead: str = ""
    """For an entry of a list, the line that introduces the list."""
    doubtful: bool = False
    """Whether it is inside a quotation, or so near pasted text that it may be part of it."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class _Line(NamedTuple):
    text: str
    start: int
    fenced: bool
    machine: bool


def sentences(message: str) -> list[Sentence]:
    """Of a very long message only both ends, which is where people write around a pasted document."""
    found = _sentences(message)
    return [*islice(found, ENDS), *deque(found, ENDS)]


def _sentences(message: str) -> Iterator[Sentence]:
    lines = list(_lines(message))
    machine = [index for index, line in enumerate(lines) if line.machine]
    doubtful = _around(lines, machine[0], machine[-1]) if machine else range(0)
    introduced, lead = False, ""
    for index, line in enumerate(lines):
        if line.fenced:
            introduced = False  # What was announced has a marked end.
        between_logs = 0 < index < len(lines) - 1 and lines[index - 1].machine and lines[index + 1].machine
        if line.fenced or line.machine or between_logs or not line.text.strip():
            continue
        listed = bool(marker(line.text).strip())
        pasted, quoting = introduced or index in doubtful, False
        for text, start in split(line.text):
            yield Sentence(text, line.start + start, lead if listed else "", pasted or quoting)
            quoting ^= len(_QUOTE_MARK.findall(text)) % 2 == 1
        introduced = introduced or bool(_INTRODUCES_PASTE.search(normal(line.text[-120:])))
        if not listed:
            lead = line.text[-MAX_QUOTE:].strip() if line.text.rstrip().endswith(":") else ""


def split(line: str) -> Iterator[tuple[str, int]]:
    """The sentences of one line with their offsets. One that is too long to quote is cut at a space."""
    start = len(marker(line))
    for end, following in [*(stop.span() for stop in _STOP.finditer(line, start)), (len(line.rstrip()), 0)]:
        while end - start > MAX_QUOTE:
            cut = line.rfind(" ", start + MAX_QUOTE // 2, start + MAX_QUOTE)
            cut = cut if cut > 0 else start + MAX_QUOTE
            yield line[start:cut], start
            start = cut + (line[cut] == " ")
        if end > start:
            yield line[start:end], start
        start = following


def marker(line: str) -> str:
    """The indentation, bullet or number that a line starts with."""
    found = _BULLET.match(line[:80])
    return found[0] if found else ""


def _lines(message: str) -> Iterator[_Line]:
    in_fence, closing_tag = False, ""
    closed = set(re.findall(r"</([\w-]+)>", message))
    for found in _LINE.finditer(message):
        text, head = found[0], found[0][:300]
        fence = bool(_FENCE.match(head))
        if not closing_tag and not in_fence and (tag := _TAG.match(head)) and tag[1] in closed:
            closing_tag = f"</{tag[1]}>"
        fenced = in_fence or fence or bool(closing_tag)
        yield _Line(text, found.start(), fenced, not fenced and _from_machine(head))
        in_fence ^= fence
        if closing_tag in text:
            closing_tag = ""


def _from_machine(line: str) -> bool:
    if _MACHINE.search(line):
        return True
    if line.startswith(("    ", "\t")) and line.strip() and not marker(line).strip():
        return True
    symbols = sum(map(line.count, "{}[]()<>=|\\;$"))
    return symbols > 5 and symbols > len(line) / 7


def _around(lines: list[_Line], first: int, last: int) -> range:
    """From the first line of a log to the end of the paragraph in which it ends."""
    while last + 1 < len(lines) and lines[last + 1].text.strip():
        last += 1
    return range(first, last + 1)


def shortened(text: str) -> str:
    text = text.strip()
    return text if len(text) <= MAX_QUOTE else text[: MAX_QUOTE - 1] + "…"
