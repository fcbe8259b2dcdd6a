"""Store the events of files and folders."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.importers import bookmarks
from ledger.importers.bookmarks import Bookmark
from ledger.importers.continuing import Continuation
from ledger.importers.discovery import files_in
from ledger.importers.erased import Erased
from ledger.importers.exports import ExportComparison
from ledger.importers.formats import reader_for
from ledger.importers.opencode.database import in_store
from ledger.importers.ownership import without_intruders
from ledger.importers.reader import Lines, Reader, Redact
from ledger.importers.reading import read_events, rejection, shown, unreadable
from ledger.importers.source import Source, Unfinished, UnknownFormat, open_source
from ledger.progress import Progress, silent
from ledger.store import Receipt, Rejection, Store
from ledger.validation import is_exported, validate_exported

BATCH_EVENTS = 4000
BATCH_CALLS = 100
BATCH_BYTES = 12 * 1024 * 1024
MAX_REJECTED = 10_000


class ImportReceipt(Receipt):
    skipped: list[str] = []  # noqa: RUF012 (pydantic copies a default)
    """Files that were found in a folder and are in no known format."""
    warnings: list[str] = []  # noqa: RUF012
    """Where an export and this ledger disagree."""


def import_paths(
    store: Store,
    paths: Iterable[Path],
    *,
    found: Iterable[Path] = (),
    name: str | None = None,
    redact: Redact | None = None,
    growing: bool = False,
    progress: Progress = silent,
) -> ImportReceipt:
    """Import files, and the files in folders. Only what is new in each file is read.

    `found` are files that the user did not name: like those in a folder, they need not be sessions.
    `name` replaces the id of a single file's session.
    `growing` says that the files are being written, so that a torn last line is no fault.
    """
    paths = list(paths)
    if absent := next((path for path in paths if not (path.exists() or in_store(path))), None):
        raise BadInput(f"cannot read {absent}: there is no such file or folder")
    files = list(dict.fromkeys([*(file for path in paths for file in files_in(path)), *found]))
    if name is not None:
        _check_name(name, files)
    total, named, sessions = ImportReceipt(), set(paths), list[str]()
    for done, file in enumerate(files):
        progress("Importing files", done, len(files))
        try:
            receipt = _import_file(store, file, name, redact, growing, progress)
        except (BadInput, OSError) as error:
            if file in named and len(files) == 1:
                raise unreadable(file, error) from None
            if file not in named and isinstance(error, UnknownFormat):
                total.skipped.append(shown(file))
            else:
                total.rejected.append(
                    Rejection(file=shown(file), reason=str(getattr(error, "strerror", error)))
                )
            continue
        total.stored += receipt.stored
        total.duplicates += receipt.duplicates
        total.rejected += receipt.rejected
        total.warnings += receipt.warnings
        sessions += receipt.sessions
    total.sessions = list(dict.fromkeys(sessions))
    return total


def _check_name(name: str, files: list[Path]) -> None:
    if len(files) != 1:
        raise BadInput(f"a new session id fits one file, and there are {len(files)}")
    validate_exported({"session": name, "type": "other", "data": {}})


def _import_file(
    store: Store, path: Path, name: str | None, redact: Redact | None, growing: bool, progress: Progress
) -> ImportReceipt:
    can_resume = path.is_file() or in_store(path)
    key, stamp = bookmarks.key_of(path, name), bookmarks.stamp_of(path)
    bookmark = bookmarks.load_bookmark(store.database, key) if can_resume else None
    if bookmark and bookmark.stamp == stamp:
        return _receipt(bookmark, stored=0)
    with open_source(path) as source:
        resumed = bookmarks.load_reader(store.database, key) if bookmark else None
        bookmark, reader = (
            resumed if resumed and resumed[0].fits(source) else (Bookmark(), reader_for(source))
        )
        start = bookmark.position.offset
        erased, comparison = Erased(store, path) if name else None, ExportComparison(store)
        run = _Run(store, source, reader, bookmark, name, redact, erased, comparison)
        run.read(progress)
        receipt = _receipt(bookmark, run.stored, None if growing else run.unfinished)
        receipt.warnings = [f"{shown(path)}: {warning}" for warning in comparison.warnings()]
        if reader and can_resume:
            bookmark.importer, bookmark.stamp = reader.importer(), [] if run.unfinished else stamp
            bookmark.checksum = source.checksum(start, bookmark.position.offset, bookmark.checksum)
            bookmarks.save(store.database, key, bookmark, reader)
    return receipt


def _receipt(bookmark: Bookmark, stored: int, unfinished: Rejection | None = None) -> ImportReceipt:
    """The receipt for the whole file, as if it had been read from the start."""
    return ImportReceipt(
        stored=stored,
        duplicates=bookmark.events - stored,
        rejected=[*bookmark.rejected, *([unfinished] if unfinished else [])],
        sessions=list(bookmark.sessions.values()),
    )


def _exported(batch: Lines, receipt: Receipt) -> Iterator[tuple[int, Json]]:
    """The lines that came from an export and are now in the ledger."""
    refused = {each.index for each in receipt.rejected}
    for index, (line, event) in enumerate(batch):
        if isinstance(event, dict) and "hash" in event and is_exported(event) and index not in refused:
            yield line, event


@dataclass
class _Run:
    """One pass over the new part of a file. It moves `bookmark` along."""

    store: Store
    source: Source
    reader: Reader | None
    bookmark: Bookmark
    name: str | None
    redact: Redact | None
    erased: Erased | None
    comparison: ExportComparison
    stored: int = 0
    unfinished: Rejection | None = None
    """A torn last line. The next import reads it again."""
    names: dict[str, str] = field(default_factory=dict)

    @cached_property
    def continuation(self) -> Continuation | None:
        reader = self.reader
        return (
            Continuation(self.store, reader) if reader and (reader.rewrites or reader.version > 1) else None
        )

    def read(self, progress: Progress) -> None:
        position = self.bookmark.position
        batch: Lines = []
        batch_start, calls = replace(position), 0
        for line, event in read_events(self.source, self.reader, position):
            if isinstance(event, Unfinished):
                self.unfinished = rejection(self.source, line, event)
                continue
            is_full = len(batch) >= BATCH_EVENTS or position.offset - batch_start.offset > BATCH_BYTES
            # A line's events stay in one batch, except for spans, which all have the last line's number.
            if (is_full and batch and line != batch[-1][0]) or calls == BATCH_CALLS:
                self._store(batch)
                batch, batch_start, calls = [], replace(position), 0
                progress(
                    f"Importing {self.source.name} (kB)", position.offset // 1000, self.source.size // 1000
                )
            batch.append((line, event))
            calls += isinstance(event, dict) and event.get("type") == "model_call"
        self._store(batch)

    def _store(self, batch: Lines) -> None:
        if not batch:
            return
        importer = self.reader.importer() if self.reader else None
        if self.redact or self.name:
            batch = [(line, self._prepared(each) if isinstance(each, dict) else each) for line, each in batch]
        batch = without_intruders(
            self.store, self.reader, batch, self.bookmark.sessions.values(), self.redact
        )
        known = Receipt()
        if self.continuation:
            batch, known = self.continuation.unstored(batch)
        receipt = self.store.append([event for _, event in batch], importer=importer, check=validate_exported)
        receipt.add(known)
        if self.erased:
            self.erased.record()
        self.stored += receipt.stored
        self.bookmark.events += receipt.stored + receipt.duplicates
        self.bookmark.sessions |= {self.names.get(session, session): session for session in receipt.sessions}
        for refused in receipt.rejected:
            self._reject(batch[refused.index or 0][0], refused.reason)
        if not (self.redact or self.name):  # Either changes the hashes, at the user's wish.
            self.comparison.add(_exported(batch, receipt))

    def _prepared(self, event: Json) -> Json | BadInput:
        if self.redact:
            event = self.redact(event)
        if self.name and isinstance(own := event.get("session"), str):
            first = next(iter(self.bookmark.sessions or self.names.values()), own)
            event = event | {"session": self.name if own == first else f"{self.name}.{own}"}
            self.names[event["session"]] = own
            return self.erased.blank(own, event) if self.erased else event
        return event

    def _reject(self, line: int, reason: str) -> None:
        if reason.startswith("conflict"):
            reason += "; to keep both, import the file with --as and a new id"
        rejected = self.bookmark.rejected
        if len(rejected) == MAX_REJECTED:
            reason = f"more than {MAX_REJECTED:,} lines were refused; those from here on are not listed"
        refused = rejection(self.source, line, reason)
        if len(rejected) <= MAX_REJECTED and refused not in rejected[-1:]:
            rejected.append(refused)
