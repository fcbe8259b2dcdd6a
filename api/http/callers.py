"""Who is calling: the holder of a token, or a browser that logged in with one."""

import secrets
from hmac import compare_digest
from typing import NamedTuple

from sqlalchemy import delete, insert, select
from sqlmodel import Field

from api.tokens import Scope, Token, active_token, has_tokens, hash_of, tokens
from ledger.clock import now
from ledger.store.tables import Base
from ledger.wiring import Wiring

LOGIN_SECONDS = 12 * 3600


class Login(Base, table=True):
    __tablename__ = "logins"

    hash: bytes = Field(primary_key=True)
    token: str
    expires: str


logins = Login.__table__


class Caller(NamedTuple):
    id: str
    """The id of its token."""
    name: str
    scopes: frozenset[Scope]


LOCAL = Caller("local", "local user", frozenset(Scope))
"""Anyone on this machine, while the ledger has no token."""
OWNER = Caller("environment", "TURNLEDGER_TOKEN", frozenset(Scope))


class Callers:
    """Asks the database every time, so that a revocation holds at once on every replica."""

    def __init__(self, wiring: Wiring) -> None:
        self._database = wiring.store.database
        self._owner_token = wiring.settings.token.get_secret_value().strip() if wiring.settings.token else ""
        self._needs_token = bool(self._owner_token)

    def needs_token(self) -> bool:
        self._needs_token = self._needs_token or has_tokens(self._database)
        return self._needs_token

    def by_token(self, secret: str) -> Caller | None:
        if self._owner_token and compare_digest(hash_of(secret), hash_of(self._owner_token)):
            return OWNER
        return _holder(active_token(self._database, tokens.c.hash == hash_of(secret)))

    def by_login(self, cookie: str) -> Caller | None:
        query = select(logins.c.token).where(logins.c.hash == self._key(cookie), logins.c.expires > now())
        with self._database.read() as connection:
            id = connection.scalar(query)
        return OWNER if id == OWNER.id else _holder(active_token(self._database, tokens.c.id == id))

    def log_in(self, caller: Caller) -> str:
        """A secret for the cookie, so that the browser never keeps the token itself."""
        cookie = secrets.token_urlsafe(32)
        row = {"hash": self._key(cookie), "token": caller.id, "expires": now(LOGIN_SECONDS)}
        with self._database.write() as connection:
            connection.execute(delete(logins).where(logins.c.expires <= now()))
            connection.execute(insert(logins), row)
        return cookie

    def log_out(self, cookie: str) -> None:
        with self._database.write() as connection:
            connection.execute(delete(logins).where(logins.c.hash == self._key(cookie)))

    def _key(self, cookie: str) -> bytes:
        # With TURNLEDGER_TOKEN in the hash, changing it ends the logins that were made with it.
        return hash_of(f"{len(cookie)}:{cookie}{self._owner_token}")


def _holder(token: Token | None) -> Caller | None:
    return Caller(token.id, token.name, frozenset(token.scopes)) if token else None
