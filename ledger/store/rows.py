"""The ledger's own tables. Only `events` is the record; the rest derive from it."""

from typing import Any, NamedTuple

import orjson
from sqlalchemy import Index, UniqueConstraint
from sqlmodel import Field

from ledger.codec import Json
from ledger.store.tables import Base


class EventRow(Base, table=True):
    __tablename__ = "events"
    __table_args__ = (UniqueConstraint("session", "id", name="events_id"),)

    session: str = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    id: str
    type: str
    time: str | None
    producer: str | None
    n: int | None
    received: str
    hash: bytes
    digest: bytes
    salt: bytes | None
    data: bytes | None
    """Exactly the bytes that the digest covers. Null, like the salt, once the event is erased."""


class SessionRow(Base, table=True):
    __tablename__ = "sessions"
    __table_args__ = (Index("sessions_updated", "updated", "id"),)

    id: str = Field(primary_key=True)
    events: int
    hash: bytes
    created: str
    updated: str
    importer: str | None
    counts: bytes
    producers: bytes
    about: bytes
    time: str | None


class SnapshotRow(Base, table=True):
    __tablename__ = "snapshots"

    session: str = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    tokens_before: int
    tokens_after: int
    hash: bytes
    after: bytes
    before: bytes


class ProducerRow(Base, table=True):
    """The counter of a producer that has left its session's row. None of its events is missing."""

    __tablename__ = "producers"

    session: str = Field(primary_key=True)
    producer: str = Field(primary_key=True)
    highest: int


class IdentityRow(Base, table=True):
    __tablename__ = "identity"

    id: str = Field(primary_key=True)
    upgraded: bool
    probed: str | None
    """When a health check last wrote to the database."""


identity = IdentityRow.__table__
events, sessions, snapshots = EventRow.__table__, SessionRow.__table__, SnapshotRow.__table__


class StoredRow(NamedTuple):
    """An `EventRow` as the driver returns it, for bulk reads. Its data goes out as the stored bytes."""

    session: str
    seq: int
    id: str
    type: str
    time: str | None
    producer: str | None
    n: int | None
    received: str
    hash: bytes
    digest: bytes
    salt: bytes | None
    data: bytes | None

    @property
    def envelope(self) -> tuple[Any, ...]:
        return self[:8]

    def document(self) -> Json:
        """The event as readers get it. Write it with orjson."""
        session, seq, id, type, time, producer, n, received, hash, _, _, data = self
        document = {
            "session": session,
            "seq": seq,
            "id": id,
            "type": type,
            "time": time,
            "producer": producer,
            "n": n,
            "received": received,
            "hash": hash.hex(),
            "data": orjson.Fragment(b"{}" if data is None else data),
        }
        return document if data is not None else document | {"erased": True}

    def exported(self) -> bytes:
        """A line of an export: the document, and what another ledger needs to reach the same hash."""
        seal = {"digest": self.digest.hex()} if self.salt is None else {"salt": self.salt.hex()}
        return orjson.dumps(self.document() | seal, option=orjson.OPT_APPEND_NEWLINE)
