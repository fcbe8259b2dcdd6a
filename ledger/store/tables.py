"""What every table is defined with."""

from typing import Any, ClassVar, Self

from sqlalchemy import (
    BigInteger,
    Connection,
    Dialect,
    Executable,
    Integer,
    LargeBinary,
    Table,
    Text,
    TypeDecorator,
)
from sqlalchemy.orm import registry
from sqlmodel import AutoString, SQLModel

from ledger.codec import dumps, loads


class Base(SQLModel, registry=registry()):
    """It has a registry of its own, so that a host program may have a table called `events` too."""

    model_config = SQLModel.model_config | {"defer_build": True}
    __table__: ClassVar[Table]

    @classmethod
    def __table_cls__(cls, *args: Any, **options: Any) -> Table:
        """Text has no length and integers have 64 bits, as in the migrations."""
        table = Table(*args, **options)
        for column in table.columns:
            if wider := {AutoString: Text, Integer: BigInteger}.get(type(column.type)):
                column.type = wider()
        return table

    @classmethod
    def fetch(cls, connection: Connection, query: Executable) -> list[Self]:
        return [cls.model_validate(row) for row in connection.execute(query)]


class JsonBytes(TypeDecorator[Any]):
    """JSON as bytes, because PostgreSQL's text and jsonb refuse NUL."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        return None if value is None else dumps(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        return None if value is None else loads(value)


SERIAL = BigInteger().with_variant(Integer, "sqlite")
"""For an id that the database counts up, which SQLite does only for INTEGER."""


metadata = Base.metadata
