"""A consistent copy of the whole database, taken while it is in use."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from ledger.errors import BadInput, Unavailable
from ledger.progress import Progress, silent
from ledger.store.database import Database


def back_up(database: Database, target: Path, progress: Progress = silent) -> None:
    """Write a SQLite file or a `pg_dump` archive. `target` appears only once it is whole and on disk."""
    if target.exists():
        raise BadInput(f"{target} exists; name a new file, since a backup never replaces one")
    if not target.parent.is_dir():
        raise BadInput(f"there is no folder {target.parent}; create it first")
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".backup-", delete=False) as file:
        draft = Path(file.name)
        try:
            with ThreadPoolExecutor(1) as pool:
                copying = pool.submit(_copy_sqlite if database.file else _dump_postgresql, database, draft)
                while not wait([copying], timeout=0.2).done:
                    progress("Megabytes written", draft.stat().st_size // 10**6, None)
                copying.result()
            os.fsync(file.fileno())
            draft.rename(target)
        finally:
            draft.unlink(missing_ok=True)


def _copy_sqlite(database: Database, draft: Path) -> None:
    # One read transaction, which no writer waits for. Free pages, where old text could linger, stay behind.
    with database.read() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(draft.absolute()),))


def _dump_postgresql(database: Database, draft: Path) -> None:
    program = shutil.which("pg_dump")
    if program is None:
        raise Unavailable("pg_dump is not installed; install PostgreSQL's client, or run `export --all`")
    # The password goes in the environment, because other users can read a command line.
    url = database.url.difference_update_query(["password"])._replace(drivername="postgresql", password=None)
    password = database.url.password or database.url.query.get("password")
    done = subprocess.run(
        [program, "--format=custom", "--no-password", f"--file={draft}", f"--dbname={url}"],
        env=os.environ | ({"PGPASSWORD": str(password)} if password else {}),
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise Unavailable(f"pg_dump failed: {done.stderr.strip()[:500]}")
