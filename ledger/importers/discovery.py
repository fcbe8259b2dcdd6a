"""Find session files: in a folder, where each runtime keeps them, or as they are written."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ledger.importers.bookmarks import stamp_of
from ledger.importers.formats import READERS

LINES = (".jsonl", ".ndjson", ".jsonl.zst")
PAUSE_SECONDS = 1.0


def files_in(path: Path) -> list[Path]:
    """The file itself, or the JSON files anywhere in a folder, by name."""
    return _walk(path, (*LINES, ".json")) if path.is_dir() else [path]


def discover(since: datetime | None = None) -> list[Path]:
    """This user's session files that changed after `since`, oldest first."""
    changed = {}
    for reader in READERS:
        for folder in reader.folders():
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
