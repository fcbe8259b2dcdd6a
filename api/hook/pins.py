"""Rules that a person keeps for a project.

They are in a private file beside the ledger: a team's database would share them, a repository would let
its authors write them, and the guard needs them when the database is down.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import fsencode
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from api.hook.guard import size_of
from ledger.clock import now
from ledger.codec import BOM
from ledger.errors import BadInput, NotFound, TooLarge, bad_input
from ledger.files import rewrite
from ledger.settings import Settings, data_folder
from ledger.store.database import sqlite_file

MAX_SIZE = 6000
"""Characters in a project's pins, which leaves room for standing orders in what Claude Code passes on."""

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Pin(BaseModel):
    id: int
    project: str
    text: str
    created: str


class _File(BaseModel):
    last_id: int = 0
    pins: list[Pin] = []


def project_of(folder: Path) -> Path:
    """The repository that a folder is in, or else the folder. A home under version control is no project."""
    folder, home = folder.resolve(), Path.home().resolve()
    roots = (each for each in (folder, *folder.parents) if each != home and (each / ".git").exists())
    return next(roots, folder)


class Pins:
    def __init__(self) -> None:
        database = sqlite_file(Settings.load().db)
        self.file = (database.parent if database else data_folder()) / "pins.json"

    def all(self) -> list[Pin]:
        return self._read().pins

    def holding_in(self, *folders: Path) -> list[Pin]:
        """The pins of these folders and of those above them, oldest first."""
        return _holding(self.all(), folders)

    def add(self, project: Path, text: str) -> Pin:
        """Pinning the same words again changes nothing."""
        text = text.replace("\r\n", "\n").removeprefix("\ufeff").strip()
        if not text:
            raise BadInput('a pin needs words, as in: turnledger pin "Never touch migrations/"')
        if _UNPRINTABLE.search(text):
            raise BadInput("a pin cannot hold control characters, or bytes that are not UTF-8")
        with self._changing() as held:
            others = _holding(held.pins, [project])
            if same := next((pin for pin in others if pin.text == text), None):
                return same
            if size_of([text, *(pin.text for pin in others)]) > MAX_SIZE:
                raise TooLarge(
                    f"a project's pins may have {MAX_SIZE:,} characters in all; "
                    "shorten this one, or remove another with `turnledger pin --remove ID`"
                )
            held.last_id = max([held.last_id, *(pin.id for pin in held.pins)]) + 1
            held.pins.append(Pin(id=held.last_id, project=_name(project), text=text, created=now()))
            return held.pins[-1]

    def remove(self, project: Path, which: str) -> Pin:
        """By its id, or by its words if it holds in this project."""
        with self._changing() as held:
            by_id = [pin for pin in held.pins if str(pin.id) == which.strip()]
            by_words = [pin for pin in _holding(held.pins, [project]) if pin.text == which.strip()]
            for pin in by_id or by_words:
                held.pins.remove(pin)
                return pin
            raise NotFound(f"there is no pin {which[:100]!r}; `turnledger pin --list` shows their ids")

    @contextmanager
    def _changing(self) -> Iterator[_File]:
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{self.file}-lock", mode=0o600):
            held = self._read()
            yield held
            rewrite(self.file, held.model_dump_json(indent=2).encode() + b"\n")

    def _read(self) -> _File:
        try:
            with bad_input(f"{self.file} is damaged; mend it or remove it"):
                return _File.model_validate_json(self.file.read_bytes().removeprefix(BOM))
        except (FileNotFoundError, NotADirectoryError):
            return _File()


def _holding(pins: list[Pin], folders: Sequence[Path]) -> list[Pin]:
    projects = {_name(each) for folder in folders for each in (folder, *folder.resolve().parents)}
    return [pin for pin in pins if pin.project in projects]


def _name(folder: Path) -> str:
    return fsencode(folder.resolve()).decode(errors="backslashreplace")
