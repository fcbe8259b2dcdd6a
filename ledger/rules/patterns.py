"""Patterns that users write. Neither compiling nor running one may take the process down."""

import re
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import get_ident, main_thread
from types import FrameType
from typing import TYPE_CHECKING, Annotated
from unicodedata import normalize

from pydantic import AfterValidator, StringConstraints

if TYPE_CHECKING:
    import regex

    Search = Callable[..., regex.Match[str] | None]

MAX_LENGTH = 10_000
MAX_EXPANDED = 20_000
MAX_KEPT = 1000
"""A larger pattern takes megabytes, so merely receiving one does not put it in the cache."""
FIRST_TRY_SECONDS = 0.02

_watched: set[int] = set()
"""The thread that is inside `watchdog`, if any."""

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
        if get_ident() in _watched:
            return _until_interrupted(run, text, start)
        # Holding the GIL, since a busy server takes far longer to hand it back than most searches last.
        return run(text, start, concurrent=False, timeout=FIRST_TRY_SECONDS)
    except TimeoutError:
        return run(text, start, concurrent=True, timeout=time_limit(text))


@contextmanager
def watchdog() -> Iterator[None]:
    """Makes many searches quicker in the main thread, and changes nothing in any other.

    A search with a timeout asks the system for the time, which costs more than most searches do. In here one
    timer stands in for that: the search that it happens to interrupt is run again, with its time limit.
    """
    thread = get_ident()
    if thread != main_thread().ident or _watched or not hasattr(signal, "setitimer"):
        yield
        return
    signal.signal(signal.SIGVTALRM, _interrupt)  # It stays, since a late signal would end the process.
    signal.setitimer(signal.ITIMER_VIRTUAL, FIRST_TRY_SECONDS, FIRST_TRY_SECONDS)
    _watched.add(thread)
    try:
        yield
    finally:
        _watched.clear()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _until_interrupted(run: "Search", text: str, start: int) -> "regex.Match[str] | None":
    return run(text, start, None, False)


def _interrupt(_signal: int, frame: FrameType | None) -> None:
    if frame and frame.f_code is _until_interrupted.__code__:
        raise TimeoutError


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
