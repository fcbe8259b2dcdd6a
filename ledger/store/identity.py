"""Which ledger a database holds. Its stream, its local broker's folder and spooled events are bound to it."""

from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import select, text

from ledger.errors import Unavailable
from ledger.store.database import Database
from ledger.store.rows import identity

_POSTGRESQL = """
SELECT concat_ws(':', system_identifier, current_setting('port'), current_database()) FROM pg_control_system()
"""


class Identity(NamedTuple):
    ledger: str
    """A backup, and a copy that is restored from it, have the same."""
    copy: str
    """Tells such copies apart, however their URLs are spelled."""
    upgraded: bool
    """Whether the ledger is from before identities, so that what bears none may be its own."""


def identity_of(database: Database) -> Identity:
    with database.read() as connection:
        row = connection.execute(select(identity)).first()
        place = database.file.resolve() if database.file else connection.scalar(text(_POSTGRESQL))
    if row is None:
        raise Unavailable(f"the table `identity` of {database.name} was emptied; restore it from a backup")
    return Identity(row.id, sha256(ascii(str(place)).encode()).hexdigest()[:8], row.upgraded)
