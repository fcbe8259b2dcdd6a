"""Access tokens. Only a hash of each is stored, so the database cannot give one away."""

import secrets
from collections.abc import Collection
from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Dialect,
    Text,
    TypeDecorator,
    func,
    insert,
    select,
    update,
)
from sqlmodel import Field

from ledger.clock import now
from ledger.codec import Json
from ledger.errors import BadInput, NotFound
from ledger.store import Database
from ledger.store.tables import Base

PREFIX = "tl_"
MAX_NAME = 100


class Scope(StrEnum):
    READ = "read"
    WRITE = "write"
    RUN = "run"


class _Words(TypeDecorator[list[str]]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: list[str] | None, dialect: Dialect) -> str:
        return " ".join(value or ())

    def process_result_value(self, value: str | None, dialect: Dialect) -> list[str]:
        return (value or "").split()


class Token(Base, table=True):
    __tablename__ = "tokens"

    id: str = Field(primary_key=True)
    hash: bytes = Field(unique=True, exclude=True)
    name: str
    scopes: list[Scope] = Field(sa_type=_Words)
    created: str
    expires: str | None = None
    revoked: str | None = None

    @property
    def state(self) -> str:
        if self.revoked:
            return "revoked"
        return "expired" if self.expires and self.expires <= now() else "active"


tokens = Token.__table__


class NewToken(NamedTuple):
    id: str
    token: str
    """The secret. It is shown this once."""
    document: Json


def hash_of(secret: str) -> bytes:
    """A plain hash is enough: a secret is 256 random bits, so there is nothing to guess."""
    return sha256(secret.encode(errors="replace")).digest()


def create_token(
    database: Database, name: str, scopes: Collection[Scope], days: float | None = None
) -> NewToken:
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise BadInput(f"a token's name is 1 to {MAX_NAME} printable characters")
    secret = PREFIX + secrets.token_urlsafe(32)
    token = Token(
        id=secrets.token_hex(6),
        hash=hash_of(secret),
        name=name,
        scopes=[scope for scope in Scope if scope in scopes],
        created=now(),
        expires=None if days is None else now(days * 86400),
    )
    with database.write() as connection:
        connection.execute(insert(tokens), token.model_dump() | {"hash": token.hash})
    return NewToken(token.id, secret, token.model_dump(mode="json") | {"token": secret})


def revoke_token(database: Database, id: str) -> Token:
    if not (id.isalnum() and list_tokens(database, tokens.c.id == id)):
        raise NotFound(f"there is no token with the id {id[:40]!r}; `turnledger tokens list` shows the ids")
    revoke = update(tokens).where(tokens.c.id == id).values(revoked=func.coalesce(tokens.c.revoked, now()))
    with database.write() as connection:
        connection.execute(revoke)
    return list_tokens(database, tokens.c.id == id)[0]


def list_tokens(database: Database, *where: ColumnElement[bool]) -> list[Token]:
    with database.read() as connection:
        return Token.fetch(connection, select(tokens).where(*where).order_by(tokens.c.created))


def active_token(database: Database, where: ColumnElement[bool]) -> Token | None:
    return next((token for token in list_tokens(database, where) if token.state == "active"), None)


def has_tokens(database: Database) -> bool:
    """Revoked ones count, because revoking the last token must not open the server."""
    with database.read() as connection:
        return connection.exec_driver_sql("SELECT 1 FROM tokens LIMIT 1").first() is not None
