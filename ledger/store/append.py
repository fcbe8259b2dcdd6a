"""Give valid events their place in their sessions' chains, in one transaction."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, bindparam, select
from sqlalchemy.exc import IntegrityError

from ledger.clock import now
from ledger.codec import canonical, loads
from ledger.errors import Unavailable
from ledger.store.chain import SALT_BYTES, digest_of, link
from ledger.store.database import KEYS_PER_QUERY, Database
from ledger.store.rows import events
from ledger.store.sessions import Head, lock_heads, recall_producer, save_heads
from ledger.store.snapshots import Folded, take_snapshot
from ledger.validation import Draft

Known = dict[tuple[str, str], tuple[str, bytes | None]]
"""The type and stored data under each (session, id)."""
Salted = tuple[int, Draft, bytes | None, bytes]
"""A draft after its index in the batch, then its salt and its digest."""

FAILED = "the ledger failed on this event"

logger = logging.getLogger("turnledger")

_STORED = select(*events.c["id", "type", "data"]).where(
    events.c.session == bindparam("session"), events.c.id.in_(bindparam("keys", expanding=True))
)


class Rejection(BaseModel):
    index: int | None = Field(None, exclude_if=lambda value: value is None)
    """The event's place in its batch, from 0."""
    line: int | None = Field(None, exclude_if=lambda value: value is None)
    """Its line in a JSON Lines file or body, from 1."""
    file: str | None = Field(None, exclude_if=lambda value: value is None)
    reason: str


class Receipt(BaseModel):
    stored: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = []
    sessions: list[str] = []
    compared: int = Field(0, exclude=True)
    """How many messages of spans were compared with their sessions. Each costs about as much as an event."""

    def add(self, other: "Receipt") -> None:
        self.stored += other.stored
        self.duplicates += other.duplicates
        self.rejected += other.rejected
        self.sessions = list(dict.fromkeys([*self.sessions, *other.sessions]))


def append(
    database: Database,
    drafts: Sequence[tuple[int, Draft]],
    importer: str | None = None,
    before_insert: Callable[[], None] | None = None,
) -> Receipt:
    """Store (index, draft) pairs. An event that sets off a failure is found by halving, and refused alone."""
    try:
        return _append_all(database, salted(drafts), importer, before_insert)
    except Unavailable:
        raise
    except Exception as error:
        if len(drafts) == 1:
            logger.exception("could not store an event of session %r", drafts[0][1].session)
            return Receipt(rejected=[Rejection(index=drafts[0][0], reason=failure(error))])
    receipt = append(database, drafts[: len(drafts) // 2], importer)
    receipt.add(append(database, drafts[len(drafts) // 2 :], importer))
    return receipt


def failure(error: Exception) -> str:
    return f"{FAILED} with {type(error).__name__}; `turnledger rejects` has it"


def _append_all(
    database: Database,
    batch: Sequence[Salted],
    importer: str | None,
    before_insert: Callable[[], None] | None,
) -> Receipt:
    """Ids are nearly always new, so they are looked up only after a collision."""
    try:
        with database.write() as connection:
            return append_within(database, connection, batch, importer, before_insert, look_up=False)
    except IntegrityError:
        with database.write() as connection:
            return append_within(database, connection, batch, importer, before_insert, look_up=True)


def salted(drafts: Sequence[tuple[int, Draft]]) -> list[Salted]:
    """The part of the hashing that needs no lock."""
    salts, batch = BytesIO(os.urandom(SALT_BYTES * len(drafts))), []
    for index, draft in drafts:
        salt, digest = draft.seal[1:] if draft.seal else (salts.read(SALT_BYTES), None)
        batch.append((index, draft, salt, digest or digest_of(salt or b"", draft.payload or b"")))
    return batch


def append_within(
    database: Database,
    connection: Connection,
    batch: Sequence[Salted],
    importer: str | None,
    before_insert: Callable[[], None] | None = None,
    *,
    look_up: bool,
    folded: Folded | None = None,
) -> Receipt:
    received, drafts = now(), [draft for _, draft, _, _ in batch]
    names = list(dict.fromkeys([draft.session for draft in drafts]))
    heads = lock_heads(database, connection, names)
    receipt = Receipt()
    if any(draft.type == "model_call" for draft in drafts):
        from ledger.store.calls import StoredTrackers, expand_calls  # Here, as most commands never meet one.

        expanded, refused = expand_calls(
            StoredTrackers(database, connection, heads), [each[:2] for each in batch]
        )
        receipt.rejected = [Rejection(index=index, reason=reason) for index, reason in refused]
        batch, drafts, look_up = salted(expanded), [draft for _, draft in expanded], True
    receipt.sessions = list(dict.fromkeys([*names, *heads]))
    known = _stored(connection, drafts) if look_up else None
    rows: list[tuple[Any, ...]] = []
    compactions: list[tuple[Head, int, bytes]] = []
    for index, draft, salt, digest in batch:
        head = heads[draft.session]
        earlier = known.get((draft.session, draft.id)) if known is not None and draft.id else None
        if earlier and not _is_same(draft, *earlier):
            reason = f"conflict: session {draft.session!r} has another event with the id {draft.id!r}"
            receipt.rejected.append(Rejection(index=index, reason=reason))
            continue
        if draft.producer and draft.n:
            if draft.producer not in head.producers:
                recall_producer(database, connection, head, draft.producer)
            head.saw(draft.producer, draft.n)
        if earlier:
            receipt.duplicates += 1
            continue
        if known is not None and draft.id:
            known[draft.session, draft.id] = (draft.type, draft.payload)
        if not head.events:
            head.importer = importer
        rows.append(_extend(head, draft, received, salt, digest))
        if draft.type == "compaction":
            compactions.append((head, head.events, head.hash))
    if before_insert:
        before_insert()
    if rows:
        database.insert_rows(connection, events, rows)
    save_heads(database, connection, heads.values())
    for compaction in compactions:
        take_snapshot(connection, *compaction, folded)
    receipt.stored = len(rows)
    return receipt


def _extend(head: Head, draft: Draft, received: str, salt: bytes | None, digest: bytes) -> tuple[Any, ...]:
    """Move the head past the draft, and return the draft's row."""
    session, id, type, time, producer, n, data, payload, seal = draft
    head.updated = received
    if seal:
        received = seal.received
    head.events += 1
    envelope = (session, head.events, id or os.urandom(12).hex(), type, time, producer, n, received)
    head.hash = link(head.hash, envelope, digest)
    head.counts[type] = head.counts.get(type, 0) + 1
    if type == "session":
        head.describe(data)
    elif type == "message" and "opening" not in head.about:
        head.open_with(data)
    if time:
        head.time = time
    return (*envelope, head.hash, digest, salt, payload)


def _stored(connection: Connection, drafts: Sequence[Draft]) -> Known:
    ids = defaultdict(list)
    for draft in drafts:
        if draft.id:
            ids[draft.session].append(draft.id)
    return {
        (session, id): (type, data)
        for session, keys in ids.items()
        for start in range(0, len(keys), KEYS_PER_QUERY)
        for id, type, data in connection.execute(
            _STORED, {"session": session, "keys": keys[start : start + KEYS_PER_QUERY]}
        )
    }


def _is_same(draft: Draft, type: str, payload: bytes | None) -> bool:
    if draft.type != type:
        return False
    # An erased event has nothing left to compare, and sending it again must not bring it back.
    if payload is None or draft.payload is None or payload == draft.payload:
        return True
    return canonical(loads(payload)) == canonical(loads(draft.payload))
