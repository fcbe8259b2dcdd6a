"""Find a session's transcript where its program keeps it, and cut copies of it."""

import threading
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from ledger.codec import Json
from ledger.errors import BadInput
from replayer.programs.cut import CannotResume, Cut, cut_for, histories, read_records
from replayer.programs.program import Program
from replayer.request import Request, RequestOrigin


class Resumed(NamedTuple):
    copy: list[Json]
    then: list[Json]
    """The chat messages that the request adds."""
    folder: Path
    model: str
    """The one that was recorded."""


class Sessions:
    """Safe to share between threads. A run draws many times from each point, so it keeps the latest ones."""

    def __init__(self) -> None:
        self._records = LRUCache[str, list[Json]](4)
        self._cuts = LRUCache[tuple[str, int], list[Cut]](32)
        self._lock = threading.Lock()

    def resumed(self, program: Program, request: Request, origin: RequestOrigin) -> Resumed:
        """Raises `CannotResume`."""
        session = origin.log.session
        with self._lock:
            if (session, origin.at) not in self._cuts:
                self._cuts[session, origin.at] = histories(origin)
            cuts = self._cuts[session, origin.at]
            folder = _folder(program, cuts[0])
            if request.tools != origin.tools:
                raise CannotResume("it offers its own tools, which --tools and the diluted arms would change")
            cut, then = cut_for(request, cuts)
            if session not in self._records:
                self._records[session] = _transcript(program, session)
            try:
                copy = program.copy(self._records[session], cut)
                program.check(copy, then)
            except CannotResume:
                raise
            except (AttributeError, LookupError, TypeError, ValueError):
                raise CannotResume("its transcript has a record in a form that is not known") from None
            return Resumed(copy, then, folder, program.recorded_model(cut))


def _folder(program: Program, cut: Cut) -> Path:
    """The project's folder, where the program finds its instructions and its MCP servers."""
    if erased := next((event for event in cut.path if event.erased), None):
        raise CannotResume(f"event {erased.seq} was erased, and the transcript may still hold it")
    about = next((event.data for event in cut.log.between(1, 1) if event.type == "session"), {})
    if about.get("agent") != program.name:
        raise CannotResume(f"{cut.log.session} is not one of its own sessions; name an API model")
    if about.get("parent"):
        raise CannotResume("a subagent's prompt and tools are not those of a resumed session")
    folder = about["labels"].get("cwd") if isinstance(about.get("labels"), dict) else None
    if not (isinstance(folder, str) and Path(folder).is_absolute() and Path(folder).is_dir()):
        raise CannotResume(f"the project's folder, {folder!r}, is not on this machine")
    return Path(folder)


def _transcript(program: Program, session: str) -> list[Json]:
    if not (files := program.transcripts(session)):
        raise CannotResume(f"the transcript of {session} is not in the folder where it keeps its sessions")
    try:
        return read_records(max(files, key=lambda file: file.stat().st_size))
    except (OSError, BadInput) as error:
        raise CannotResume(f"its transcript cannot be read: {error}") from None
