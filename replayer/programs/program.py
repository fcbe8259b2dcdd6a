"""What each agent program must offer, and how one is run."""

import os
import re
import shutil
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from ledger.codec import Json, dumps, load_or_error
from replayer.programs.cut import Cut
from replayer.request import NoDecision, Reply, ToolCall, Unusable


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    input: bytes
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass
class ProgramOutput:
    reply: Reply | None = None
    error: str = ""
    """In the program's words, where there is no reply."""
    status: int | None = None
    """The provider's HTTP status, where the program gives it."""
    blocked: set[str] = field(default_factory=set)
    """The ids of the calls that reached our block, and stopped there."""
    ran: bool = False
    """Whether any call gave a result that is no error."""


class Program(ABC):
    name: ClassVar[str]
    """As `--model` and a session's `agent` have it."""
    title: ClassVar[str]
    command: ClassVar[str]
    sign_in: ClassVar[str]
    """What to do about a missing login."""

    @abstractmethod
    def judge(self, model: str, system: str, prompt: str, scratch: Path) -> Launch:
        """One request with no tools, and with nothing of the user's projects."""

    @abstractmethod
    def transcripts(self, session: str) -> list[Path]:
        """The program's own files that may hold this session."""

    @abstractmethod
    def copy(self, records: list[Json], cut: Cut) -> list[Json]:
        """The records that give the cut's history. Raises `CannotResume`."""

    @abstractmethod
    def resume(self, model: str, copy: list[Json], then: list[Json], folder: Path, scratch: Path) -> Launch:
        """One request after a copy and the chat messages in `then`, with every tool offered and blocked."""

    @abstractmethod
    def read(self, events: list[Json]) -> ProgramOutput:
        """What the program printed, as its first reply or its error."""

    @abstractmethod
    def trial(self, url: str, config: Path, folder: Path) -> tuple[dict[str, str], str, list[ToolCall]]:
        """Set up the proof: a mock at `url`, and settings in `config` that allow all that settings can.

        Returns the variables that select them, the model's name, and a write and a shell call in `folder`.
        """

    def check(self, copy: list[Json], then: list[Json]) -> None:  # noqa: B027 (most can resume any copy)
        """Raise `CannotResume` now, where `resume` would."""

    def recorded_model(self, cut: Cut) -> str:
        """The model to ask for, where the user named none. Empty where the copy itself says."""
        return ""

    def executable(self) -> str:
        if not (found := shutil.which(self.command)):
            raise Unusable(f"{self.title} is not installed: there is no `{self.command}` on the PATH")
        return str(Path(found).absolute())

    def run(
        self, launch: Launch, folder: Path, scratch: Path, timeout: float, environment: Mapping[str, str]
    ) -> ProgramOutput:
        printed, complaints = self.execute(launch, folder, scratch, timeout, environment)
        events = [event for line in printed.split(b"\n") if isinstance(event := load_or_error(line), dict)]
        try:
            outcome = self.read(events)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Unusable(f"this version of {self.title} answers in a form that is not known") from None
        if not outcome.reply:
            outcome.error = _plain(outcome.error or complaints.decode(errors="replace"))
        return outcome

    def execute(
        self, launch: Launch, folder: Path, scratch: Path, timeout: float, environment: Mapping[str, str]
    ) -> tuple[bytes, bytes]:
        """Its output and its errors. They go to files: a server that it starts could hold a pipe open."""
        files = [scratch / name for name in ("stdin", "stdout", "stderr")]
        files[0].write_bytes(launch.input)
        with files[0].open("rb") as given, files[1].open("wb") as out, files[2].open("wb") as errors:
            try:
                process = subprocess.Popen(
                    [self.executable(), *launch.arguments],
                    cwd=folder,
                    env={**environment, **launch.variables, "PWD": str(folder)},
                    stdin=given,
                    stdout=out,
                    stderr=errors,
                    start_new_session=True,
                )
            except OSError as error:
                raise Unusable(f"{self.title} cannot be started: {error}") from None
            try:
                process.wait(timeout)
            except subprocess.TimeoutExpired:
                raise NoDecision(
                    f"{self.title} timed out after {timeout:g} s (TURNLEDGER_MODEL_TIMEOUT)"
                ) from None
            finally:
                _end(process)
        return files[1].read_bytes(), files[2].read_bytes()


def write_lines(file: Path, records: list[Json]) -> str:
    file.write_bytes(b"".join(dumps(record) + b"\n" for record in records))
    return str(file)


def write_text(file: Path, text: str) -> str:
    """A session's text goes to a program in a file: other users can read a command line."""
    file.write_text(text, encoding="utf-8", errors="replace")
    return str(file)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """With its MCP servers and whatever else it started."""
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
    process.wait()


def _plain(text: str) -> str:
    words = re.sub(r"\x1b\[[0-9;]*m", "", text).split()
    return "".join(filter(str.isprintable, " ".join(words)))
