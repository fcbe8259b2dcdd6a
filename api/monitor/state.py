"""The few values that the monitor keeps for the whole ledger. None holds a session's text."""

from typing import Any, Literal

from sqlalchemy import select
from sqlmodel import Field

from ledger.store import Store
from ledger.store.tables import Base, JsonBytes

Name = Literal["policy", "limits", "exported"]


class StateRow(Base, table=True):
    __tablename__ = "monitor_state"

    name: str = Field(primary_key=True)
    value: Any = Field(sa_type=JsonBytes)


state = StateRow.__table__


def read_state(store: Store, name: Name) -> Any:
    with store.database.read() as connection:
        return connection.scalar(select(state.c.value).filter_by(name=name))


def write_state(store: Store, name: Name, value: Any) -> None:
    insert = store.database.insert(state).values(name=name, value=value)
    with store.database.write() as connection:
        connection.execute(
            insert.on_conflict_do_update(index_elements=["name"], set_={"value": insert.excluded.value})
        )
