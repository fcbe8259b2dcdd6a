"""Find session files: in a folder, or where each runtime keeps them."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ledger.importers.formats import READERS

LINES = (".jsonl", ".ndjson", ".jsonl.zst")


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


def _walk(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    files = (file for file in folder.rglob("*") if file.name.lower().endswith(endings) and file.is_file())
    return sorted(files, key=str)  # As text, a session's file comes before its subagents' folder.
