"""Meanings that must survive: what a team lists, for each kind of task, as never to be forgotten."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from ledger.errors import BadInput
from ledger.events import Event, text_of
from ledger.files import AnySpelling, open_fields
from ledger.rules.patterns import Pattern, find
from probes.audit.directives import Directive
from probes.language.sentences import MAX_QUOTE, shortened
from probes.language.statement import RECORDED
from replayer.words import normal

Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUOTE)]


class Meaning(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: Line
    text: Line
    """The statement that must survive or, with `pattern`, what the value is."""
    labels: list[Line] = []
    """It holds in a session with any of these labels. Without labels it holds in every session."""
    pattern: Pattern | None = None
    """Finds the value in a session: the latest match, or its first group."""
    question: Line | None = None
    """What a probe asks."""

    @field_validator("labels", mode="before")
    @classmethod
    def _one_label(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    meanings: list[Annotated[Meaning, AnySpelling]] = Field(max_length=1000)


def load_meanings(path: str | Path) -> list[Meaning]:
    with open_fields(path, "meanings") as fields:
        meanings = _File.model_validate(fields).meanings
    ids = [meaning.id for meaning in meanings]
    if repeated := next((id for id in ids if ids.count(id) > 1), None):
        raise BadInput(f"{path}: two meanings have the id {repeated!r}")
    return meanings


class Required:
    """The meanings that hold in a session, with their values. Feed it a path's events in order."""

    def __init__(self, meanings: Sequence[Meaning], session: Sequence[Event]) -> None:
        described = [event for event in session if event.type == "session" and event.as_session.get("labels")]
        labels = {label for event in described for label in _names(event.as_session["labels"] or [])}
        self._seq = described[0].seq if described else 1
        self._meanings = [each for each in meanings if not each.labels or labels & _names(each.labels)]
        self._patterns = {each.id: each.pattern for each in self._meanings if each.pattern}
        self._values: dict[str, tuple[str, int]] = {}

    def take(self, event: Event) -> None:
        if not self._patterns or event.kind not in ("message", "tool_result"):
            return
        text = normal(text_of(event.as_message["content"]))
        for id, pattern in self._patterns.items():
            try:
                value = _last_value(pattern, text)
            except TimeoutError:
                raise BadInput(f"the pattern of meaning {id!r} is too slow on event {event.seq}") from None
            if value and value.strip() and value != self._values.get(id, ("",))[0]:
                self._values[id] = value, event.seq

    def held(self) -> Iterator[tuple[Meaning, Directive]]:
        """A meaning with a pattern holds only once the session has given it a value."""
        declared = partial(Directive, weight=RECORDED, kind="meaning", source="record", declared=True)
        for meaning in self._meanings:
            if not meaning.pattern:
                yield meaning, declared(meaning.text, seq=self._seq)
            elif meaning.id in self._values:
                value, seq = self._values[meaning.id]
                quote = shortened(f"{meaning.text.rstrip('.:')}: {value}")
                yield meaning, declared(quote, seq=seq, sources=(seq,), value=value)


def _last_value(pattern: str, text: str) -> str | None:
    value, start = None, 0
    while start < len(text) and (found := find(pattern, text, start)):
        value, start = found[1 if found.lastindex else 0] or value, max(found.end(), found.start() + 1)
    return value


def _names(labels: list[str] | dict[str, Any]) -> set[str]:
    """`{"task": "refund"}` answers to `task=refund` and to `refund`, and `{"urgent": true}` to `urgent`."""
    if isinstance(labels, dict):
        labels = [
            name
            for key, value in labels.items()
            for name in (f"{key}={value}", key if value is True else value)
        ]
    return {normal(str(label)).strip().casefold() for label in labels}
