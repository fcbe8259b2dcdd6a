"""Whether a database is fit to hold the ledger."""

import shutil
import stat

from sqlalchemy import false, func, select, text, update

from ledger.errors import Unavailable
from ledger.store.database import Database
from ledger.store.rows import sessions

LOW_DISK_BYTES = 10**9


def examine(database: Database) -> tuple[str, list[str]]:
    """What it holds, and warnings. Raises `Unavailable` if it is read-only or damaged."""
    with database.write() as connection:
        connection.execute(update(sessions).where(false()).values(events=0))
    with database.read() as connection:
        count, events = connection.execute(select(func.count(), func.sum(sessions.c.events))).one()
        if database.file and (damage := connection.scalar(text("PRAGMA quick_check(1)"))) != "ok":
            raise Unavailable(f"{database.name} is damaged ({damage}); restore a backup")
        warnings = [
            f"{name} is off, so a crash can lose stored events"
            for name in (() if database.file else ("fsync", "synchronous_commit"))
            if connection.scalar(select(func.current_setting(name))) == "off"
        ]
    if database.file and database.file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        warnings.append("other users can open the file: `chmod 600` it")
    if database.file and (free := shutil.disk_usage(database.file).free) < LOW_DISK_BYTES:
        warnings.append(f"only {free // 10**6} MB are free on its disk")
    return f"{database.name} holds {events or 0:,} event(s) in {count:,} session(s)", warnings
