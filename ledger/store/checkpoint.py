"""Where every chain stood at one moment. Kept elsewhere, it exposes a cut tail or a rewritten chain."""

from pathlib import Path

from pydantic import BaseModel, Field
from sqlalchemy import select

from ledger.clock import now
from ledger.codec import BOM
from ledger.errors import bad_input
from ledger.schema import Name
from ledger.store.store import Store
from ledger.store.tables import sessions


class ChainHead(BaseModel):
    session: Name
    seq: int = Field(ge=1)
    hash: str = Field(pattern="^[0-9a-fA-F]{64}$")


class Checkpoint(BaseModel):
    taken: str
    heads: list[ChainHead]


def take_checkpoint(store: Store) -> Checkpoint:
    query = select(*sessions.c["id", "events", "hash"]).where(sessions.c.events > 0).order_by(sessions.c.id)
    with store.database.read() as connection:
        rows = connection.execute(query).all()
    heads = [ChainHead(session=id, seq=seq, hash=hash.hex()) for id, seq, hash in rows]
    return Checkpoint(taken=now(), heads=heads)


def read_checkpoint(file: Path) -> Checkpoint:
    with bad_input(f"{file} is not as `turnledger checkpoint` writes it"):
        return Checkpoint.model_validate_json(file.read_bytes().removeprefix(BOM))
