"""Events that were set aside: invalid ones from NATS, whose publisher has gone, and any that we failed on."""

import json
import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple

from sqlalchemy import Connection, LargeBinary, delete, func, or_, select
from sqlalchemy.exc import DataError
from sqlmodel import Field

from ledger.clock import now
from ledger.codec import dumps, loads
from ledger.errors import BadInput, NotFound
from ledger.store.database import Database
from ledger.store.tables import SERIAL, Base, JsonBytes

PREVIEW_BYTES = 2000

_SESSION = re.compile(rb'"session"\s{0,20}:\s{0,20}("(?:[^"\\]|\\.){1,1200}")')

logger = logging.getLogger("turnledger")


class Refusal(NamedTuple):
    key: str
    """The same when the message is delivered again."""
    subject: str
    position: int | None
    reason: str
    body: bytes


class _Rejected(Base):
    id: int = Field(primary_key=True, sa_type=SERIAL)
    received: str
    subject: str
    session: str | None = Field(index=True)
    """The session that it names, if any."""
    reason: str = Field(sa_type=JsonBytes)


class RejectRow(_Rejected, table=True):
    __tablename__ = "rejects"

    key: str = Field(unique=True)
    position: int | None
    body: bytes


class Reject(_Rejected):
    index: int | None
    """The event's place in its message, from 0; null when the whole message was refused."""
    size: int
    body: str
    """Its first 2,000 bytes."""


rejects = RejectRow.__table__


def keep_rejects(database: Database, refusals: Sequence[Refusal]) -> None:
    if not refusals:
        return
    received = now()
    rows = [
        refusal._asdict() | {"session": _session(refusal.body), "received": received} for refusal in refusals
    ]
    insert = database.insert(rejects).on_conflict_do_nothing(index_elements=["key"])
    try:
        with database.write() as connection:
            connection.execute(insert, rows)
    except DataError:  # The database's encoding lacks a letter of an id, which the body holds anyway.
        with database.write() as connection:
            connection.execute(insert, [row | {"session": None} for row in rows])
    logger.warning(
        "refused %d event(s), such as: %r; see `turnledger rejects`", len(rows), refusals[0].reason
    )


def keep_events(database: Database, refused: Iterable[tuple[Any, str]]) -> None:
    """Each event with its reason. One that is sent again is kept once."""
    bodies = ((written(event), reason) for event, reason in refused)
    keep_rejects(database, [Refusal(sha256(body).hexdigest(), "", None, why, body) for body, why in bodies])


def written(event: Any) -> bytes:
    """As JSON, or else as Python shows it."""
    with suppress(BadInput):
        return dumps(event)
    return ascii(event).encode()


def list_rejects(database: Database, after: int = 0, limit: int | None = None) -> list[Reject]:
    query = select(
        *rejects.c["id", "received", "subject", "session", "reason"],
        rejects.c.position.label("index"),
        func.length(rejects.c.body).label("size"),
        func.substr(rejects.c.body, 1, PREVIEW_BYTES, type_=LargeBinary).label("body"),
    )
    with database.read() as connection:
        rows = connection.execute(query.where(rejects.c.id > after).order_by(rejects.c.id).limit(limit)).all()
    return [
        Reject.model_validate(row._asdict() | {"body": (row.body or b"").decode(errors="replace")})
        for row in rows
    ]


def reject_body(database: Database, id: int) -> bytes:
    with database.read() as connection:
        body: bytes | None = connection.scalar(select(rejects.c.body).where(rejects.c.id == id))
    if body is None:
        raise NotFound(f"there is no reject {id}; `turnledger rejects` lists them")
    return body


def count_rejects(database: Database) -> int:
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(rejects)) or 0


def clear_rejects(database: Database, before: str | None = None) -> int:
    query = delete(rejects).where(rejects.c.received < before) if before else delete(rejects)
    with database.write() as connection:
        return connection.execute(query).rowcount


def forget_rejects(database: Database, connection: Connection, session: str) -> int:
    """Delete those that name the session anywhere, and return how many."""
    naming = (database.contains(rejects.c.body, spelling) for spelling in spellings(session))
    return connection.execute(delete(rejects).where(or_(rejects.c.session == session, *naming))).rowcount


def spellings(session: str) -> set[bytes]:
    """The id as a JSON string, as we write it and as other publishers do."""
    return {dumps(session), json.dumps(session).encode()}


def _session(body: bytes) -> str | None:
    """Found even in JSON that is broken, so that erasing the session reaches this text too."""
    if found := _SESSION.search(body):
        with suppress(BadInput):
            return str(loads(found[1])).replace("\0", "")[:200]
    return None
