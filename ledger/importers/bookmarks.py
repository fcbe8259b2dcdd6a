"""Where the import of each file stopped, so that the next one reads only what is new."""

from contextlib import suppress
from functools import cache
from hashlib import sha256
from os import fsencode
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError
from sqlalchemy import select
from sqlmodel import Field

from ledger.importers.formats import READERS
from ledger.importers.opencode import database as opencode
from ledger.importers.reader import Reader
from ledger.importers.source import Cursor, Source
from ledger.store import Database, Rejection
from ledger.store.tables import Base


class BookmarkRow(Base, table=True):
    """Derived, and free of any session's text. Without its row, a file is read again from the start."""

    __tablename__ = "bookmarks"

    key: str = Field(primary_key=True)
    bookmark: bytes
    reader: bytes


bookmarks = BookmarkRow.__table__
_READERS = {reader.importer(): reader for reader in READERS}


class Bookmark(BaseModel):
    importer: str = ""
    stamp: list[int] = []
    """The file's size and times when it had been read to its end."""
    position: Cursor = Cursor()
    checksum: int = 0
    """Of the bytes before `position`."""
    events: int = 0
    sessions: dict[str, str] = {}
    """For each session of the file, its id in the ledger."""
    rejected: list[Rejection] = []

    def fits(self, source: Source) -> bool:
        """Whether the file has only grown."""
        offset = self.position.offset
        return offset <= source.size and source.checksum(0, offset) == self.checksum


def key_of(path: Path, name: str | None) -> str:
    return sha256(fsencode(f"{path.resolve()}\0{name or ''}")).hexdigest()


def stamp_of(path: Path) -> list[int]:
    if opencode.in_store(path):
        return [*opencode.changed(path).values()]
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def load_bookmark(database: Database, key: str) -> Bookmark | None:
    with database.read() as connection:
        raw = connection.scalar(select(bookmarks.c.bookmark).where(bookmarks.c.key == key))
    with suppress(ValidationError):
        if raw and (bookmark := Bookmark.model_validate_json(raw)).importer in _READERS:
            return bookmark
    return None


def load_reader(database: Database, key: str) -> tuple[Bookmark, Reader] | None:
    """A reader as it stood at its bookmark. One query gets both, as another process may move them on."""
    with database.read() as connection:
        row = connection.execute(select(bookmarks).where(bookmarks.c.key == key)).first()
    with suppress(ValidationError, KeyError):
        if row:
            bookmark = Bookmark.model_validate_json(row.bookmark)
            return bookmark, _adapter(bookmark.importer).validate_json(row.reader)
    return None


def save(database: Database, key: str, bookmark: Bookmark, reader: Reader) -> None:
    state = _adapter(bookmark.importer).dump_json(reader)
    values = {"bookmark": bookmark.model_dump_json().encode(), "reader": state}
    insert = database.insert(bookmarks).values(key=key, **values)
    with database.write() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_=values))


@cache
def _adapter(importer: str) -> TypeAdapter[Reader]:
    return TypeAdapter(_READERS[importer])
