"""Whether a database is fit to hold the ledger."""

import shutil
import stat

from sqlalchemy import func, select, text, update

from ledger.clock import now
from ledger.errors import Unavailable
from ledger.store.database import Database
from ledger.store.rows import identity, sessions

FULL_DISK_BYTES, LOW_DISK_BYTES = 10**5, 10**9


def try_writing(database: Database) -> None:
    """Commit a real change, or raise `Unavailable`."""
    if database.turns:
        database.turns.check_file()
    with database.write() as connection:
        if not database.file:  # As an append does.
            connection.exec_driver_sql("LOCK TABLE events, sessions IN ROW EXCLUSIVE MODE")
        connection.execute(update(identity).values(probed=now()))
    # So small a change can fit in the write-ahead log's old space.
    if database.file and shutil.disk_usage(database.file).free < FULL_DISK_BYTES:
        raise Unavailable(f"cannot use the database {database.name}: its disk is full")


def examine(database: Database) -> tuple[str, list[str]]:
    """What it holds, and warnings. Raises `Unavailable` if it is read-only, full or damaged."""
    try_writing(database)
    with database.read() as connection:
        count, events = connection.execute(select(func.count(), func.sum(sessions.c.events))).one()
        if database.file and (damage := connection.scalar(text("PRAGMA quick_check(1)"))) != "ok":
            raise Unavailable(f"{database.name} is damaged ({damage}); restore a backup")
        warnings = [
            f"{name} is off, so a crash can lose stored events"
            for name in (() if database.file else ("fsync", "synchronous_commit"))
            if connection.scalar(select(func.current_setting(name))) == "off"
        ]
        encoding = None if database.file else connection.scalar(text("SHOW server_encoding"))
    if encoding not in (None, "UTF8", "SQL_ASCII"):
        warnings.append(f"its encoding is {encoding}, so events with other letters in their ids are refused")
    if database.file and database.file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        warnings.append("other users can open the file: `chmod 600` it")
    if database.file and (free := shutil.disk_usage(database.file).free) < LOW_DISK_BYTES:
        warnings.append(f"only {free // 10**6} MB are free on its disk")
    return f"{database.name} holds {events or 0:,} event(s) in {count:,} session(s)", warnings
