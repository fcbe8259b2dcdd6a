"""Find session files: in a folder, where each runtime keeps them, or as they are written."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ledger.errors import BadInput
from ledger.importers.bookmarks import stamp_of
from ledger.importers.formats import READERS
from ledger.importers.opencode import database as opencode

LINES = (".jsonl", ".ndjson", ".jsonl.zst")
PAUSE_SECONDS = 1.0


def files_in(path: Path) -> list[Path]:
    """The file itself, or the JSON files anywhere in a folder, by name. A store stands for its sessions."""
    files = (
        [*_walk(path, (*LINES, ".json")), *sorted(path.rglob(opencode.PATTERN))] if path.is_dir() else [path]
    )
    return [each for file in files for each in _sessions_in(file) or [file]]


def discover(since: datetime | None = None) -> list[Path]:
    """This user's session files that changed after `since`, oldest first."""
    changed: dict[Path, float] = {}
    for reader in READERS:
        for folder in reader.folders():
            changed |= _sessions_in(folder)
            for file in _walk(folder, LINES):
                with suppress(FileNotFoundError):  # Runtimes delete their old sessions.
                    changed[file] = file.stat().st_mtime
    recent = (file for file in changed if since is None or changed[file] >= since.timestamp())
    return sorted(recent, key=changed.__getitem__)


def follow(find: Callable[[], Iterable[Path]], pause: float = PAUSE_SECONDS) -> Iterator[list[Path]]:
    """For ever: the files from `find` that are new or have changed, which at first is all of them."""
    stamps: dict[Path, list[int]] = {}
    while True:
        earlier, stamps = stamps, {}
        for file in find():
            with suppress(FileNotFoundError):
                stamps[file] = stamp_of(file)
        if changed := [file for file, stamp in stamps.items() if earlier.get(file) != stamp]:
            yield changed
        time.sleep(pause)


def _walk(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    files = (file for file in folder.rglob("*") if file.name.lower().endswith(endings) and file.is_file())
    return sorted(files, key=str)  # As text, a session's file comes before its subagents' folder.


def _sessions_in(store: Path) -> dict[Path, float]:
    """With the time of each one's last change. An unreadable store stands for itself, to be reported."""
    if store.suffix != ".db" or not store.is_file():
        return {}
    try:
        return {session: time / 1000 for session, time in opencode.changed(store).items()}
    except BadInput:
        return {store: store.stat().st_mtime}
