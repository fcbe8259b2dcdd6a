"""What came through NATS and was not a valid event. Its publisher has gone, so it is kept here."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Table, Text, delete, func, select

from ledger.clock import now
from ledger.codec import dumps, loads
from ledger.errors import BadInput, NotFound
from ledger.store.database import Database
from ledger.store.tables import metadata

PREVIEW_BYTES = 2000

rejects = Table(
    "rejects",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("key", Text),
    Column("session", Text),
    Column("received", Text),
    Column("subject", Text),
    Column("position", BigInteger),
    Column("reason", LargeBinary),
    Column("body", LargeBinary),
)

_SESSION = re.compile(rb'"session"\s{0,20}:\s{0,20}("(?:[^"\\]|\\.){1,1200}")')

logger = logging.getLogger("turnledger")


class Refusal(NamedTuple):
    key: str
    """The same when the message is delivered again."""
    subject: str
    position: int | None
    reason: str
    body: bytes


class Reject(BaseModel):
    id: int
    received: str
    subject: str
    session: str | None
    """The session that it names, if any."""
    index: int | None
    """The event's place in its message, from 0; null when the whole message was refused."""
    reason: str
    size: int
    body: str
    """Its first 2,000 bytes."""


def keep_rejects(database: Database, refusals: Sequence[Refusal]) -> None:
    if not refusals:
        return
    received = now()
    rows = [
        refusal._asdict()
        | {"reason": dumps(refusal.reason), "session": _session(refusal.body), "received": received}
        for refusal in refusals
    ]
    with database.write() as connection:
        connection.execute(database.insert(rejects).on_conflict_do_nothing(index_elements=["key"]), rows)
    logger.warning(
        "refused %d from NATS, such as: %r; see `turnledger rejects`", len(rows), refusals[0].reason
    )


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
        Reject(
            **row._asdict()
            | {"reason": loads(row.reason), "body": (row.body or b"").decode(errors="replace")}
        )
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


def clear_rejects(database: Database) -> int:
    with database.write() as connection:
        return connection.execute(delete(rejects)).rowcount


def _session(body: bytes) -> str | None:
    """Found even in JSON that is broken, so that erasing the session reaches this text too."""
    if found := _SESSION.search(body):
        with suppress(BadInput):
            return str(loads(found[1])).replace("\0", "")[:200]
    return None
