"""Get what was deleted out of the database's files."""

import time

from sqlalchemy import Connection

from ledger.errors import Unavailable
from ledger.store.database import Database

READER_SECONDS = 15.0

POSTGRESQL_KEEPS = (
    "PostgreSQL keeps the old bytes in its table files until `VACUUM FULL`, "
    "and in its write-ahead log, archives and backups until those are recycled."
)


def scrub(database: Database) -> list[str]:
    """Returns, in words, where deleted text may still be."""
    try:
        with database.read() as connection:
            if not database.file:
                # The planner's statistics hold sampled values too.
                connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM (ANALYZE)")
                return [POSTGRESQL_KEEPS]
            try:
                # `secure_delete` misses the copies that stay in a page's unused middle when its rows move.
                connection.exec_driver_sql("PRAGMA temp_store = FILE")
                with database.turn():
                    connection.exec_driver_sql("VACUUM")
                if _truncate_log(database, connection):
                    return []
            finally:
                connection.invalidate()  # Its settings must not go back to the pool.
    except Unavailable as error:
        return [f"The database's files were not rewritten ({error}). Run the same erasure again."]
    return [
        "A long read, such as a backup, keeps the old pages in the database's files. "
        "Run the same erasure again when it has ended."
    ]


def _truncate_log(database: Database, connection: Connection) -> bool:
    """In short tries, because writers wait while a try waits for readers."""
    connection.exec_driver_sql("PRAGMA busy_timeout = 500")
    deadline = time.monotonic() + READER_SECONDS
    while True:
        with database.turn():
            is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if not is_busy or time.monotonic() > deadline:
            return not is_busy
        time.sleep(0.1)
