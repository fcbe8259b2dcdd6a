"""Find the events that repeat what other events say."""

import re
from collections.abc import Collection, Iterator

from pydantic import BaseModel

from ledger.codec import dumps
from ledger.events import Event
from ledger.progress import Progress, silent
from ledger.schema import Body, Words, field_names
from ledger.search.text import fold, searchable
from ledger.store import Store
from ledger.store.browse import offshoots

RUN_WORDS = 5
MIN_LINE = 12
"""A line with fewer words than a run counts whole, if it has this many characters."""
MAX_CHARACTERS = 4_000_000
MAX_RELATIVES = 1000

_WORD = re.compile(r"\w+")
_CODE = re.compile(r"(?=.*\d)(?=.*\D).{8}|.{20}|\d{9}")
"""A word that is telling by itself, as a key or an account number is."""
_JOINED = re.compile(r"[a-z0-9]++(?:-[a-z0-9]++)*+")
"""A key with its hyphens, and without a Korean particle that follows it."""
_SAID = field_names(Body, Words)


class QuotingEvent(BaseModel):
    session: str
    seq: int
    type: str


class Wording:
    """The telling words and runs of words of some events, as hashes."""

    def __init__(self) -> None:
        self._runs: dict[int, set[int]] = {}
        self._room = MAX_CHARACTERS

    @property
    def is_whole(self) -> bool:
        return self._room >= 0

    def add(self, event: Event) -> None:
        if not self.is_whole:
            return
        text = _said(event)
        for line in fold(text[: self._room]).splitlines():
            words = _WORD.findall(line)
            size = min(len(words), RUN_WORDS)
            # The rest of a runtime's own record is ids and paths, which all its records share.
            if size == RUN_WORDS or (event.type != "other" and len(" ".join(words)) >= MIN_LINE):
                self._runs.setdefault(size, set()).update(_runs(words, size))
            if event.type != "other":
                codes = filter(_CODE.match, [*words, *_keys(line)])
                self._runs.setdefault(1, set()).update(_runs([*codes], 1))
        self._room -= len(text)

    def occurs_in(self, text: str) -> bool:
        text = fold(text)
        if not self._runs.get(1, set()).isdisjoint(_runs(_keys(text), 1)):
            return True
        lines = (_WORD.findall(line) for line in text.splitlines())
        return any(
            not runs.isdisjoint(_runs(words, size)) for words in lines for size, runs in self._runs.items()
        )


def wording_of(store: Store, session: str, seqs: Collection[int]) -> Wording:
    wording, last = Wording(), max(seqs, default=0)
    for event in store.events(session, min(seqs, default=1) - 1):
        if event.seq > last or not wording.is_whole:
            break
        if event.seq in seqs:
            wording.add(event)
    return wording


def quotes_of(
    store: Store, wording: Wording, session: str, seqs: Collection[int], progress: Progress = silent
) -> Iterator[QuotingEvent]:
    """Among the session's other events, and those of the sessions that are related to it."""
    for name in _family(store, session):
        length = store.session(name).events
        if name == session and len(seqs) == length:
            continue
        for event in store.events(name):
            if event.seq % 1000 == 0:
                progress(f"Looking for quotes in {name}", event.seq, length)
            if not (name == session and event.seq in seqs) and wording.occurs_in(_said(event)):
                yield QuotingEvent(session=name, seq=event.seq, type=event.type)


def _family(store: Store, session: str) -> list[str]:
    """The session, then whatever a chain of forks and subagents links to it."""
    stored, family = set(store.session_ids()), [session]
    for name in family:
        info = store.session(name)
        linked = [link["session"] for link in (info.parent, info.forked_from) if link]
        linked += [other.id for other in offshoots(store.database, name, MAX_RELATIVES)]
        new = [other for other in dict.fromkeys(linked) if other in stored and other not in family]
        family += new[: MAX_RELATIVES - len(family)]
    return family


def _said(event: Event) -> str:
    if event.type == "other":
        return searchable(dumps(event.data))
    return searchable(dumps([_without_ids(event.data.get(name)) for name in _SAID if name != "tools"]))


def _without_ids(value: object) -> object:
    if isinstance(value, list):
        return [item for item in value if not (isinstance(item, dict) and "ref" in item)]
    return value


def _keys(text: str) -> list[str]:
    joined = (found.replace("-", "") for found in _JOINED.findall(text))
    return [key for key in joined if not key.isalpha()]


def _runs(words: list[str], size: int) -> Iterator[int]:
    return map(hash, zip(*(words[start:] for start in range(size)), strict=False))
