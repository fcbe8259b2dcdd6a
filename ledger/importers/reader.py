"""What every format's reader is, and what they share."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any, ClassVar

import orjson
from pydantic import ConfigDict, TypeAdapter

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.formats.chat import Entry
from ledger.importers.source import Record

Events = Iterable[Json]
Lines = list[tuple[int, Json | BadInput]]
"""Events and faults, each after the number of its line."""
Redact = Callable[[Json], Json]
"""Gives an event without its secrets, as `Redactor.event` does."""

WRONG_SHAPE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""Runtimes publish no schema, so a record's shape is checked by using it."""

_is_time = TypeAdapter(datetime).validator.isinstance_python


class Reader(ABC):
    """Turns one file's records into events, so that a prefix of the file gives a prefix of its events.

    A reader is a dataclass, and a bookmark saves its fields. They hold ids, digests and offsets, but never a
    session's text, which redaction and erasure would miss: `Record.at` reads an earlier record again.
    """

    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when the same file would give other events, or when the fields change."""
    rewrites: ClassVar[bool] = False
    """Whether the runtime changes and deletes what it wrote, as no other does."""

    @staticmethod
    @abstractmethod
    def recognises(value: Json) -> bool:
        """Whether this record shows that a file is in this format."""

    @staticmethod
    def folders() -> list[Path]:
        """The folders, or the stores, in which the runtime keeps its sessions."""
        return []

    @abstractmethod
    def read(self, record: Record) -> Events:
        """The events that are settled once this record is known."""

    def end(self) -> Events:
        """The events that can be given only once all that the file holds so far has been read."""
        return ()

    @classmethod
    def importer(cls) -> str:
        return f"{cls.format}/{cls.version}"


@dataclass
class SessionReader:
    """The part of a reader that follows one session."""

    session: str
    last: str | None = None
    """The id of the latest event."""
    settings: dict[str, int] = field(default_factory=dict)
    """The fingerprint of each config field in force."""

    def event(self, record: Record, id: str, type: str, data: Json) -> Json:
        self.last = id
        time = record.value.get("timestamp")
        # A time that cannot be read is left out: it orders nothing, and is no reason to refuse an event.
        time = time if isinstance(time, str) and _is_time(time) else None
        return {"session": self.session, "id": id, "type": type, "time": time, "data": data}

    def events(self, record: Record, id: str, entries: Sequence[Entry]) -> Events:
        if len(entries) == 1:  # As nearly always.
            return [self.event(record, id, *entries[0])]
        named = zip(ids_for(id, entries), entries, strict=True)
        return [self.event(record, entry_id, *entry) for entry_id, entry in named]

    def config(self, record: Record, id: str, **settings: Any) -> Events:
        """A config event for those of the settings that are known and have changed."""
        prints = {name: fingerprint(value) for name, value in settings.items() if value is not None}
        if changed := {name: settings[name] for name in prints if prints[name] != self.settings.get(name)}:
            self.settings |= prints
            yield self.event(record, f"{id}:config", "config", changed)

    def rewind(self, record: Record, id: str, to: str | None) -> Json:
        self.settings = {}  # A rewind undoes config too, so every field is written again.
        return self.event(record, id, "rewind", {"to": to})


def ids_for(id: str, entries: Sequence[Entry]) -> list[str]:
    """Ids for one record's events. The last takes the record's own, so a rewind to it keeps them all."""
    return [*(f"{id}:{place}" for place in range(len(entries) - 1)), id] if entries else []


def fingerprint(value: Any) -> int:
    """A 63-bit digest of a JSON value, in any key order."""
    try:
        raw = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except TypeError:  # An integer over 64 bits.
        raw = json.dumps(value, sort_keys=True).encode()
    return int.from_bytes(blake2b(raw, digest_size=8).digest()) >> 1


def present(**values: Any) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def text(value: Any) -> str | None:
    """A field that should be text, or None where it is empty or anything else."""
    return value if isinstance(value, str) and value else None


def fields(value: Any) -> Json:
    """A field that should be an object, or an empty one where it is anything else."""
    return value if isinstance(value, dict) else {}


def count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**63 else None
