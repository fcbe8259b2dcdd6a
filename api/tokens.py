"""Access tokens. Only a hash of each is stored, so the database cannot give one away."""

import secrets
from collections.abc import Collection
from enum import StrEnum
from hashlib import sha256

from pydantic import BaseModel
from sqlalchemy import Column, ColumnElement, LargeBinary, Table, Text, func, insert, select, update

from ledger.clock import now
from ledger.errors import BadInput, NotFound
from ledger.store import Database
from ledger.store.tables import metadata

PREFIX = "tl_"
MAX_NAME = 100

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hash", LargeBinary),
    Column("name", Text),
    Column("scopes", Text),
    Column("created", Text),
    Column("expires", Text),
    Column("revoked", Text),
)


class Scope(StrEnum):
    READ = "read"
    WRITE = "write"
    RUN = "run"


class Token(BaseModel):
    id: str
    name: str
    scopes: list[Scope]
    created: str
    expires: str | None = None
    revoked: str | None = None

    @property
    def state(self) -> str:
        if self.revoked:
            return "revoked"
        return "expired" if self.expires and self.expires <= now() else "active"


class NewToken(Token):
    token: str
    """The secret. It is shown this once."""


def hash_of(secret: str) -> bytes:
    """A plain hash is enough: a secret is 256 random bits, so there is nothing to guess."""
    return sha256(secret.encode(errors="replace")).digest()


def create_token(
    database: Database, name: str, scopes: Collection[Scope], days: float | None = None
) -> NewToken:
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise BadInput(f"a token's name is 1 to {MAX_NAME} printable characters")
    token = NewToken(
        id=secrets.token_hex(6),
        name=name,
        scopes=[scope for scope in Scope if scope in scopes],
        created=now(),
        expires=None if days is None else now(days * 86400),
        token=PREFIX + secrets.token_urlsafe(32),
    )
    stored = {"hash": hash_of(token.token), "scopes": " ".join(token.scopes)}
    with database.write() as connection:
        connection.execute(insert(tokens), token.model_dump(exclude={"token"}) | stored)
    return token


def revoke_token(database: Database, id: str) -> Token:
    if not (id.isalnum() and list_tokens(database, tokens.c.id == id)):
        raise NotFound(f"there is no token with the id {id[:40]!r}; `turnledger tokens list` shows the ids")
    revoke = update(tokens).where(tokens.c.id == id).values(revoked=func.coalesce(tokens.c.revoked, now()))
    with database.write() as connection:
        connection.execute(revoke)
    return list_tokens(database, tokens.c.id == id)[0]


def list_tokens(database: Database, *where: ColumnElement[bool]) -> list[Token]:
    with database.read() as connection:
        rows = connection.execute(select(tokens).where(*where).order_by(tokens.c.created)).mappings()
        return [Token.model_validate({**row, "scopes": row["scopes"].split()}) for row in rows]


def active_token(database: Database, where: ColumnElement[bool]) -> Token | None:
    return next((token for token in list_tokens(database, where) if token.state == "active"), None)


def has_tokens(database: Database) -> bool:
    """Revoked ones count, because revoking the last token must not open the server."""
    with database.read() as connection:
        return connection.exec_driver_sql("SELECT 1 FROM tokens LIMIT 1").first() is not None
