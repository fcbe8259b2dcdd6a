"""A session's summary row: where its chain stands, what it holds, and what never arrived."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path, PureWindowsPath
from typing import Any

import orjson
from pydantic import BaseModel, TypeAdapter, computed_field
from sqlalchemy import Connection, select

from ledger.clock import now
from ledger.codec import Json, dumps, loads
from ledger.events import text_of, without_preamble
from ledger.schema import SessionData
from ledger.store.chain import GENESIS
from ledger.store.database import Database
from ledger.store.rows import sessions

KEPT_PRODUCERS = 8
_SELECT = f"SELECT {', '.join(sessions.columns.keys())} FROM sessions WHERE id"
_SAVED = ("events", "hash", "updated", "importer", "counts", "producers", "about", "time", "id")
_TIME = TypeAdapter(datetime)
_AS_NOW = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z")
OPENING_CHARACTERS = 120
ABOUT_FIELDS = tuple(SessionData.__annotations__)


class SessionInfo(BaseModel):
    id: str
    events: int
    counts: dict[str, int]
    gaps: int
    """Events that a producer numbered and that have not arrived."""
    created: str
    updated: str
    hash: str
    importer: str | None = None
    agent: str | None = None
    title: str | None = None
    labels: list[str] | Json | None = None
    parent: Json | None = None
    forked_from: Json | None = None
    records_grants: bool = True
    opening: str | None = None
    """The start of the person's first message."""
    date: str = ""
    """When it was last active: by its events' own times, or else when they arrived."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def project(self) -> str | None:
        return project_of(self.labels)

    @property
    def name(self) -> str | None:
        return self.title or self.opening

    def in_project(self, name: str) -> bool:
        """By the project's whole path or its last part. `.` is the current folder."""
        return is_project(self.project, name)


def project_of(labels: Any) -> str | None:
    """The label `project`, or else the folder that the agent worked in."""
    found = labels.get("project") or labels.get("cwd") if isinstance(labels, dict) else None
    return found if isinstance(found, str) else None


def is_project(project: str | None, name: str) -> bool:
    path = PureWindowsPath(project or "")  # It takes either kind of slash, and any letter case.
    wanted = PureWindowsPath(Path.cwd() if name == "." else name)
    return bool(project) and wanted in (path, PureWindowsPath(path.name))


def in_utc(time: str) -> str:
    """An event's time, written as `now` writes it. One without a zone is taken as UTC."""
    if _AS_NOW.fullmatch(time):  # As a `Recorder` writes it, so nearly always.
        return time
    moment = _TIME.validate_python(time)
    with suppress(OverflowError):  # In the year 1 or 9999.
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return moment.replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"


def opening_of(message: Json) -> str | None:
    if message.get("role") != "user" or message.get("origin") == "runtime":
        return None
    start = without_preamble(text_of(message.get("content")))[: 8 * OPENING_CHARACTERS]
    words = " ".join(start.split(maxsplit=OPENING_CHARACTERS // 2))  # What stays unsplit is cut off.
    return words[: OPENING_CHARACTERS - 1] + "…" if len(words) > OPENING_CHARACTERS else words or None


@dataclass(slots=True)
class Head:
    id: str
    created: str
    updated: str
    events: int = 0
    hash: bytes = GENESIS
    importer: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    producers: dict[str, list[Any]] = field(default_factory=dict)
    """For each producer: its highest `n`, then each hole below that as [first n, last n, seq before it].
    Only the latest and those with holes are here, or each append would pay for all that came before."""
    about: Json = field(default_factory=dict)
    time: str | None = None
    """That of the latest event which has one."""

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Head":
        id, events, hash, created, updated, importer, counts, producers, about, time = row
        return cls(
            id, created, updated, events, hash, importer, loads(counts), loads(producers), loads(about), time
        )

    def to_row(self) -> Json:
        return {
            "id": self.id,
            "events": self.events,
            "hash": self.hash,
            "created": self.created,
            "updated": self.updated,
            "importer": self.importer,
            "counts": orjson.dumps(self.counts),
            "producers": orjson.dumps(self.producers),
            "about": dumps(self.about),
            "time": self.time and min(in_utc(self.time), self.updated),  # A sender's clock may run ahead.
        }

    def describe(self, data: Json) -> None:
        """Take in a `session` event."""
        self.about.update((name, data[name]) for name in ABOUT_FIELDS if data.get(name) is not None)

    def open_with(self, message: Json) -> None:
        """Take in a `message` event, while the session has no opening."""
        if opening := opening_of(message):
            self.about["opening"] = opening

    def saw(self, producer: str, n: int) -> None:
        """Note a producer's counter, before its event takes a seq. Seeing one twice changes nothing."""
        state = self.producers.setdefault(producer, [0])
        highest = state[0]
        if n > highest:
            state[0] = n
            if n > highest + 1:
                state.append([highest + 1, n - 1, self.events])
            return
        index = bisect_right(state, n, 1, key=itemgetter(0)) - 1
        if index and n <= state[index][1]:
            first, last, seq = state[index]
            halves = ([first, n - 1, seq], [n + 1, last, seq])
            state[index : index + 1] = [half for half in halves if half[0] <= half[1]]

    def gaps(self, at: int) -> int:
        holes = (hole for state in self.producers.values() for hole in state[1:])
        return sum(last - first + 1 for first, last, seq in holes if seq <= at)

    def info(self) -> SessionInfo:
        return SessionInfo(
            id=self.id,
            events=self.events,
            counts=self.counts,
            gaps=self.gaps(self.events),
            created=self.created,
            updated=self.updated,
            hash=self.hash.hex(),
            importer=self.importer,
            date=self.time or self.updated,
            **self.about,
        )


def read_about(connection: Connection, session: str) -> Json | None:
    """For `lineage_of`. A parent's name was never checked, and PostgreSQL refuses to be asked for NUL."""
    about = None if "\0" in session else connection.scalar(select(sessions.c.about).filter_by(id=session))
    return None if about is None else dict(loads(about))


def lock_heads(database: Database, connection: Connection, names: Collection[str]) -> dict[str, Head]:
    """Load or create the sessions' rows, and keep other writers off them until the transaction ends."""
    ordered = sorted(names)  # One order for every writer, so that they do not deadlock.
    heads = _lock(database, connection, ordered)
    if new := [name for name in ordered if name not in heads]:
        created = now()
        rows = [Head(name, created, created).to_row() for name in new]
        connection.execute(database.insert(sessions).on_conflict_do_nothing(), rows)
        heads |= _lock(database, connection, new)
    return heads


def recall_producer(database: Database, connection: Connection, head: Head, producer: str) -> None:
    """Bring a producer's counter back into the row, if it has left."""
    if len(head.producers) >= KEPT_PRODUCERS:  # Below that, none has ever left.
        query = (
            f"SELECT highest FROM producers WHERE session = {database.mark} AND producer = {database.mark}"
        )
        for (highest,) in database.run(connection, query, (head.id, producer)):
            head.producers[producer] = [highest]


def save_heads(database: Database, connection: Connection, heads: Collection[Head]) -> None:
    retired = [
        (head.id, producer, head.producers.pop(producer)[0])
        for head in heads
        if len(head.producers) > 4 * KEPT_PRODUCERS
        for producer in [name for name, state in head.producers.items() if len(state) == 1][:-KEPT_PRODUCERS]
    ]
    if retired:
        upsert = "INSERT INTO producers VALUES ({0}, {0}, {0}) ON CONFLICT (session, producer) DO UPDATE"
        database.run(connection, f"{upsert.format(database.mark)} SET highest = excluded.highest", *retired)
    rows = map(itemgetter(*_SAVED), map(Head.to_row, heads))
    database.update_rows(connection, sessions, _SAVED, [*rows])


def _lock(database: Database, connection: Connection, names: list[str]) -> dict[str, Head]:
    if database.file:
        rows = database.run(
            connection, f"{_SELECT} IN (SELECT value FROM json_each(?))", (dumps(names).decode(),)
        )
    else:
        rows = database.run(connection, f"{_SELECT} = ANY(%b) ORDER BY id FOR UPDATE", (names,))
    return {row[0]: Head.from_row(row) for row in rows}
