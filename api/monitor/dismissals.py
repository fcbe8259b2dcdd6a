"""The findings that a person has looked at and put aside."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import delete, select
from sqlmodel import Field

from ledger.store import Store
from ledger.store.erase import erased_since
from ledger.store.tables import Base

Dismissed = defaultdict[tuple[str, int], set[str]]
"""For a session and the seq of a compaction, the keys of findings."""


class Dismissal(Base, table=True):
    __tablename__ = "dismissals"

    session: str = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    finding: str = Field(primary_key=True)
    """Its key: a digest from which a short quote could be guessed, so erasure takes it."""


dismissals = Dismissal.__table__


def dismissed_in(store: Store, sessions: Collection[str]) -> Dismissed:
    found: Dismissed = defaultdict(set)
    with store.database.read() as connection:
        for session, seq, key in connection.execute(
            select(dismissals).where(dismissals.c.session.in_(sessions))
        ):
            found[session, seq].add(key)
    return found


def dismiss(store: Store, dismissal: Dismissal, read_at: str) -> None:
    with store.database.write() as connection:
        if not erased_since(connection, dismissal.session, read_at):
            connection.execute(
                store.database.insert(dismissals).on_conflict_do_nothing(), dismissal.model_dump()
            )


def restore(store: Store, dismissal: Dismissal) -> None:
    with store.database.write() as connection:
        connection.execute(delete(dismissals).filter_by(**dismissal.model_dump()))
