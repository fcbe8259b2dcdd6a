"""Stored samples, so that a run can resume or be judged again, and what was spent on them."""

import hashlib
import re
from typing import NamedTuple, Protocol

from sqlalchemy import func, select
from sqlmodel import Field

from ledger.clock import now
from ledger.codec import canonical
from ledger.store.database import Database
from ledger.store.erase import erased_since
from ledger.store.tables import Base
from replayer.model import Model
from replayer.request import Reply, Request

ONCE_UNSENT = frozenset({"output_config", "reasoning", "text", "verbosity"})
SEVERAL_SESSIONS = "/"
"""No session has this id. A sample that is filed under it goes with any erasure."""

_MAY_REFUSE = re.compile(
    r"\b(?:sorry|apolog|refus|declin|cannot|unable|not able|will not|(?:can|won).t)", re.I
)
"""Wide, since a wrong guess costs only one more call."""


class SampleRow(Base, table=True):
    __tablename__ = "samples"

    session: str = Field(primary_key=True)
    request: str = Field(primary_key=True)
    draw: int = Field(primary_key=True)
    model: str
    created: str
    reply: bytes


class SpendRow(Base, table=True):
    """Apart from the samples, because those are replaced and erased, and a failed call leaves none."""

    __tablename__ = "spend"

    account: str = Field(primary_key=True)
    model: str = Field(primary_key=True)
    calls: int
    cost: float


samples, spend = SampleRow.__table__, SpendRow.__table__


class Draw(NamedTuple):
    """One sample to get. Equal draws are the same sample, within a run and between runs."""

    request: Request
    number: int = 0
    session: str = ""
    """The session whose text the request holds. Erasing it removes the sample."""


class Spent(NamedTuple):
    calls: int
    cost: float


class SampleStore(Protocol):
    def find(self, draw: Draw) -> Reply | None: ...

    def keep(self, draw: Draw, reply: Reply) -> None: ...


class Samples:
    """One model's samples. With `since`, those made before that moment are not found."""

    def __init__(self, database: Database, model: Model, since: str = "") -> None:
        self.database, self.model, self.since = database, model, since
        self._started = now()

    def find(self, draw: Draw) -> Reply | None:
        key = self._key(draw)
        query = select(samples.c.reply).filter_by(**key).where(samples.c.created >= self.since)
        with self.database.read() as connection:
            raw = connection.scalar(query)
        reply = None if raw is None else Reply.model_validate_json(raw)
        return reply if reply and not _stored_by_mistake(reply) else None

    def keep(self, draw: Draw, reply: Reply) -> None:
        key = self._key(draw)
        row = {
            "model": (draw.request.model or self.model).name,
            "created": now(),
            "reply": reply.model_dump_json().encode(),
        }
        insert = self.database.insert(samples).values(key | row)
        with self.database.write() as connection:
            session = None if draw.session == SEVERAL_SESSIONS else draw.session
            if not erased_since(connection, session, self._started):  # The reply may quote what went.
                connection.execute(insert.on_conflict_do_update(index_elements=list(key), set_=row))

    def _key(self, draw: Draw) -> dict[str, object]:
        model = draw.request.model or self.model
        asked = canonical([model.name, model.api_base, model.params, draw.request.digest])
        # 0.1.0 left these out of the call, so its samples answer another request.
        if draw.request.params.keys() & ONCE_UNSENT or not all(
            "function" in tool for tool in draw.request.tools
        ):
            asked += " whole"
        digest = hashlib.sha256(asked.encode()).hexdigest()
        return {"session": draw.session, "request": digest, "draw": draw.number}


def _stored_by_mistake(reply: Reply) -> bool:
    """0.1.0, whose replies have no `reasoning`, stored empty replies, and refusals as their text."""
    is_old = "reasoning" not in reply.model_fields_set
    return (
        is_old and not reply.calls and (not reply.text.strip() or bool(_MAY_REFUSE.search(reply.text[:80])))
    )


def charge(database: Database, account: str, model: str, amount: Spent) -> None:
    insert = database.insert(spend).values(account=account, model=model, **amount._asdict())
    more = {"calls": spend.c.calls + amount.calls, "cost": spend.c.cost + amount.cost}
    with database.write() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["account", "model"], set_=more))


def spent(database: Database, prefix: str = "") -> Spent:
    """The total of the accounts whose names start with `prefix`: by default, everything."""
    query = select(func.sum(spend.c.calls), func.sum(spend.c.cost))
    with database.read() as connection:
        calls, cost = connection.execute(
            query.where(spend.c.account.startswith(prefix, autoescape=True))
        ).one()
    return Spent(int(calls or 0), cost or 0.0)
