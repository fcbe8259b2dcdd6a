"""What is searched in an event, and what a query asks of it."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from ledger.codec import loads
from ledger.errors import BadInput
from ledger.formats.sealed import SEALS, is_sealed
from ledger.schema import Unsearched, field_names

MAX_QUERY = 500

_NOT_TEXT = frozenset(field_names(Unsearched))
_TERM = re.compile(r'["“”]([^"“”]*)["“”]|(\S+)')
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


def searchable(data: bytes | None) -> str:
    """Every text and number in stored data, one a line."""
    value = None if data is None else loads(data)
    if isinstance(value, dict):
        value = [field for name, field in value.items() if name not in _NOT_TEXT]
    return "\n".join(_leaves(value))


def fold(text: str) -> str:
    """One spelling for each letter case and Unicode form: macOS, for one, decomposes Korean."""
    return unicodedata.normalize("NFKC", text).casefold()


class Query:
    """Words that must all occur, also inside longer words. Quoted ones must follow one another."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_QUERY:
            raise BadInput(f"a search is at most {MAX_QUERY} characters long")
        phrases = [words for quoted, bare in _TERM.findall(fold(text)) if (words := (quoted or bare).split())]
        if not phrases:
            raise BadInput("give at least one word to search for")
        self.words = [word for phrase in phrases for word in phrase]
        self.terms = [r"\s+".join(map(re.escape, phrase)) for phrase in phrases]
        """A pattern for each word or quoted phrase."""
        self._patterns = [re.compile(term) for term in self.terms]

    def find(self, folded: str) -> int | None:
        """Where the first term starts, if every term occurs."""
        first = self._patterns[0].search(folded)
        return first.start() if first and all(term.search(folded) for term in self._patterns[1:]) else None


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if not (value.startswith("data:") and ";base64," in value[:100]):
            yield value
            if "\\u" in value:  # JSON kept as text: Python, for one, writes Korean there as escapes.
                yield _ESCAPES.sub(lambda found: loads(f'"{found[0]}"'.encode()), value)
    elif isinstance(value, dict) and is_sealed(value):
        yield from _leaves([inner for name, inner in value.items() if name not in SEALS])
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
