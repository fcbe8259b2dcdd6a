"""Patterns that users write. Neither compiling nor running one may take the process down."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated
from unicodedata import normalize

from pydantic import AfterValidator, StringConstraints

if TYPE_CHECKING:
    import regex

MAX_LENGTH = 10_000
MAX_EXPANDED = 20_000
MAX_KEPT = 1000
"""A larger pattern takes megabytes, so merely receiving one does not put it in the cache."""
FIRST_TRY_SECONDS = 0.02

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{([0-9]+)(?:,[0-9]*)?\}|.", re.DOTALL)
_VERBOSE = re.compile(r"\(\?[a-zA-Z0-9]*x")
_IGNORED_IF_VERBOSE = re.compile(r"(\\.|\[\^?\]?(?:\\.|[^\]\\])*+\])|#[^\n]*|\s", re.DOTALL)


@lru_cache(maxsize=2048)
def compiled(pattern: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(normalize("NFC", pattern), cache_pattern=False)


def time_limit(text: str) -> float:
    """Seconds of CPU for one search: ample for any pattern that reads the text once."""
    return 1 + len(text) / 250_000


def find(pattern: str, text: str, start: int = 0, whole: bool = False) -> "regex.Match[str] | None":
    """Raises `TimeoutError` at the time limit."""
    run = compiled(pattern).fullmatch if whole else compiled(pattern).search
    try:
        # Holding the GIL, since a busy server takes far longer to hand it back than most searches last.
        return run(text, start, concurrent=False, timeout=FIRST_TRY_SECONDS)
    except TimeoutError:
        return run(text, start, concurrent=True, timeout=time_limit(text))


@contextmanager
def watchdog() -> Iterator[None]:
    """Does nothing, since each search has its own time limit. Programs written for 0.1 may still use it."""
    yield


def _usable(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError(r"holds a backspace, which is what \b means in double quotes; use single quotes")
    if (size := _expanded_size(pattern)) > MAX_EXPANDED:
        raise ValueError(f"its repeats expand to more than {MAX_EXPANDED:,} items; use smaller counts")
    try:
        (compiled if size <= MAX_KEPT else compiled.__wrapped__)(pattern)
    except RecursionError:
        raise ValueError("its groups nest too deeply") from None
    except Exception as error:  # Besides its own error, `regex` lets out KeyError, OverflowError and others.
        raise ValueError(f"not a valid pattern: {error}") from None
    return pattern


def _expanded_size(pattern: str) -> int:
    """`regex` copies a group once for each required repeat, so `((a{999}){999}){999}` would fill memory."""
    if _VERBOSE.search(pattern):
        pattern = _IGNORED_IF_VERBOSE.sub(r"\1", pattern)
    groups, last = [0], 0
    for token in _TOKEN.finditer(re.sub(r"\(\?#[^)]*\)", "", pattern)):
        if token[0] == "(":
            groups.append(0)
            continue
        if token[1] or token[0] == "+":
            last *= int((token[1] or "1").lstrip("0")[:10] or 0)
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
        groups[-1] += last
        if groups[-1] > MAX_EXPANDED:
            break
    return sum(groups)


Pattern = Annotated[str, StringConstraints(min_length=1, max_length=MAX_LENGTH), AfterValidator(_usable)]
