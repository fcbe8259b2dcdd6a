"""A file as JSON Lines that can be read again at any offset, whatever form it was saved in."""

import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ledger.codec import BOM, Json, dumps, load_batch, load_or_error, loads
from ledger.errors import BadInput, TooLarge
from ledger.importers.opencode import database as opencode
from ledger.importers.salvage import leading_object, salvage

MAX_LINE_BYTES = 128 * 1024 * 1024
MAX_UNPACKED_BYTES = 16 * 1024**3
CHUNK_BYTES = 1024 * 1024

_ZSTD = b"\x28\xb5\x2f\xfd"
_NOT_FINITE = re.compile(rb'": ?(NaN|-?Infinity)[,}]')


class UnknownFormat(BadInput):
    """The file is in no format that an importer reads."""


class Unfinished(BadInput):
    """The last line is torn."""


@dataclass(slots=True)
class Record:
    """One JSON object of a file."""

    value: Json
    offset: int
    source: "Source"

    def at(self, offset: int) -> "Record":
        """Another record of the same file."""
        return self.source.reread(offset)


@dataclass
class Cursor:
    offset: int = 0
    line: int = 1
    """The number of the line that `offset` is in."""


class Source:
    def __init__(self, file: IO[bytes], path: Path, *, is_array: bool = False) -> None:
        self._file = file
        self.path = path
        self.name = "".join(filter(str.isprintable, path.name.removesuffix(".zst").rsplit(".", 1)[0]))[:150]
        """The file's name without its endings."""
        self.is_array = is_array
        """Whether the lines stand for the elements of one JSON array."""
        self.size = file.seek(0, 2)

    def records(
        self, position: Cursor, is_record: Callable[[Json], bool]
    ) -> Iterator[tuple[int, Record | BadInput]]:
        """Each line's number with its record or its fault. `position` never passes an unfinished line."""
        while position.offset < self.size:
            offset, number = position.offset, position.line
            raw, length, ended = self._line(offset)
            value = _parse(raw)
            if isinstance(value, BadInput) and not ended:
                yield number, Unfinished(f"{value}; the line has no end, so it may still be being written")
                return
            position.offset, position.line = offset + length, number + ended
            if isinstance(value, dict):
                yield number, Record(value, offset, self)
            elif value is not None:
                yield number, value
                for start, whole in salvage(raw or b"", is_record):
                    yield number, Record(whole, offset + start, self)

    def reread(self, offset: int) -> Record:
        raw = self._line(offset)[0] or b""
        value = _parse(raw)
        if not isinstance(value, dict) and (value := leading_object(raw.removeprefix(BOM))[0]) is None:
            raise BadInput("the file was rewritten while it was being read; import it again")
        return Record(value, offset, self)

    def starts_with(self, prefix: bytes) -> bool:
        return _start(self._file).removeprefix(BOM).startswith(prefix)

    def mentions(self, text: str) -> bool:
        wanted, chunk = text.encode(), b""
        self._file.seek(0)
        while wanted not in chunk and (more := self._file.read(CHUNK_BYTES)):
            chunk = chunk[-len(wanted) :] + more
        return wanted in chunk

    def checksum(self, start: int, end: int, running: int = 0) -> int:
        """Carry the CRC-32 of the bytes before `start` on to `end`."""
        self._file.seek(start)
        for offset in range(start, end, CHUNK_BYTES):
            running = zlib.crc32(self._file.read(min(CHUNK_BYTES, end - offset)), running)
        return running

    def _line(self, offset: int) -> tuple[bytes | None, int, bool]:
        """A line (None if too long to hold), its length, and whether a line feed ends it."""
        self._file.seek(offset)
        last = raw = self._file.readline(MAX_LINE_BYTES)
        if len(raw) < MAX_LINE_BYTES:
            return raw, len(raw) or self.size - offset, raw.endswith(b"\n")
        while last and not last.endswith(b"\n"):
            last = self._file.readline(CHUNK_BYTES)
        return None, self._file.tell() - offset, bool(last)


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """A pipe, a compressed file, a store or a single JSON document is first written out as plain lines."""
    with ExitStack() as stack:

        def scratch() -> IO[bytes]:
            return stack.enter_context(tempfile.TemporaryFile())

        stored = path.parent if opencode.in_store(path) else path
        file: IO[bytes] = stack.enter_context(stored.open("rb", buffering=64 * 1024))
        if not file.seekable():
            shutil.copyfileobj(file, file := scratch())
        if _start(file).startswith(opencode.SQLITE):
            (file := scratch()).writelines(dumps(each) + b"\n" for each in opencode.exports(path))
        if _start(file).startswith(_ZSTD):
            _unpack(file, file := scratch())
        if _start(file).startswith((b"\xff\xfe", b"\xfe\xff")):
            raise UnknownFormat("it is saved as UTF-16; save it as UTF-8")
        if _start(file).startswith(b'{"') and b"}\r{" in _start(file):
            raise UnknownFormat("its lines end with a carriage return alone; save it with line feeds")
        values = _document(file)
        if values is not None:
            file = scratch()
            file.writelines(b"?\n" if isinstance(v, BadInput) else dumps(v) + b"\n" for v in values)
        yield Source(file, path, is_array=values is not None)


def _parse(raw: bytes | None) -> Json | BadInput | None:
    """A line's object or its fault; None for an empty line."""
    if raw is None:
        return TooLarge("the line is longer than 128 MiB")
    raw = raw.removeprefix(BOM)
    if not raw or raw.isspace():
        return None
    value = load_or_error(raw)
    if isinstance(value, dict):
        return value
    if isinstance(value, BadInput):
        if b"\0" in raw:
            return BadInput("the line holds NUL bytes, as a crash leaves them")
        return BadInput(f"{value}; JSON has no NaN or Infinity") if _NOT_FINITE.search(raw) else value
    return {"messages": value} if _is_conversation(value) else BadInput("not a JSON object")


def _is_conversation(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) and "role" in item for item in value)


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(4096)
    file.seek(0)
    return start


def _unpack(packed: IO[bytes], plain: IO[bytes]) -> None:
    import zstandard

    reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    try:
        while chunk := reader.read(CHUNK_BYTES):
            plain.write(chunk)
            if plain.tell() > MAX_UNPACKED_BYTES:
                raise TooLarge("it unpacks to more than 16 GiB")
    except zstandard.ZstdError as error:
        raise BadInput(f"it cannot be unpacked: {error}") from None


def _document(file: IO[bytes]) -> list[Any] | None:
    """The records of a file that is one JSON array or one indented object; None for JSON Lines."""
    start = _start(file).removeprefix(BOM)
    if not re.match(rb"\s*(\[|\{[^\n]*(?<=[{\[,])[ \t\r]*\n)", start):
        return None
    indented = re.match(rb"\s*[\[{][ \t\r]*\n", start) is not None
    if file.seek(0, 2) > MAX_LINE_BYTES:
        if indented:
            raise TooLarge("one JSON document may be 128 MiB; save it as JSON Lines")
        return None
    file.seek(0)
    raw = file.read().removeprefix(BOM).strip()
    if (end := raw.find(b"\n")) > 0 and not isinstance(load_or_error(raw[:end]), BadInput):
        return None  # An array to a line.
    try:
        values = load_batch(raw) if raw.startswith(b"[") else [loads(raw)]
    except BadInput as error:
        if indented:
            raise UnknownFormat(str(error)) from None
        return None  # JSON Lines whose first line is torn.
    if not _is_conversation(values):
        return values
    return [{"messages": [None if isinstance(value, BadInput) else value for value in values]}]
