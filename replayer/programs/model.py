"""A `Model` whose calls are runs of an agent program."""

import os
import re
import threading
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ledger.codec import dumps
from ledger.errors import BadInput
from ledger.events import text_of
from ledger.redaction import Redactor
from replayer.model import Model
from replayer.programs.claude_code import ClaudeCodeProgram
from replayer.programs.cut import CannotResume
from replayer.programs.pi import PiProgram
from replayer.programs.program import Program, ProgramOutput
from replayer.programs.proof import prove
from replayer.programs.sessions import Sessions
from replayer.providers.target import Target
from replayer.request import ModelError, NoDecision, Reply, Request, TooLong, Unusable

PROGRAMS: dict[str, Program] = {program.name: program for program in (ClaudeCodeProgram(), PiProgram())}
OUTER_SESSION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT")
"""Set where an agent runs turnledger. They would make the program take this call for part of that session."""
FORM = "Answer with one JSON object of this schema: "
CONVERSATION = (
    "A conversation follows, one JSON message to a line. Give the assistant's next reply, in words."
)

_LIMIT = re.compile(
    r"(usage|rate|session|weekly|your).limit|limit reached|quota|credit balance|extra usage", re.I
)
_LOGIN = re.compile(r"/login|not logged in|api.?key|authenticat|no models? (available|selected)", re.I)
_OVERFLOW = re.compile(r"too long|context (length|window|size)|too many (input )?tokens", re.I)
_FLAGS = re.compile(r"unknown option|is invalid\. allowed choices", re.I)


@dataclass(frozen=True)
class ProgramModel(Model):
    """Its name is the program's, perhaps with `/` and one of the program's models."""

    _sessions: Sessions = field(default_factory=Sessions, compare=False, repr=False)
    _proved: threading.Event = field(default_factory=threading.Event, compare=False, repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, compare=False, repr=False)

    default_calls = 50  # They use up a subscription, whatever they cost.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.api_base or self.params:
            raise BadInput(
                f"{self.program.title} has its own settings: "
                "leave out --api-base, --temperature and --max-tokens"
            )
        if self._choice.startswith(("-", "@")):
            raise BadInput(f"{self._choice!r} is not the name of a model")

    @property
    def program(self) -> Program:
        return PROGRAMS[self.name.partition("/")[0]]

    @property
    def _choice(self) -> str:
        return self.name.partition("/")[2]

    @property
    def window(self) -> None:
        return None

    @property
    def priced(self) -> bool:
        """The program says what each call cost, though only afterwards."""
        return True

    def price(self, input_tokens: int, output_tokens: int, *, cached: bool = False) -> None:
        return None

    @cached_property
    def target(self) -> Target:
        return Target("program/")

    def most_output(self, request: Request) -> None:
        return None

    def unsent(self, request: Request) -> list[str]:
        """The program builds its own request."""
        return []

    def refusal(self, request: Request) -> str | None:
        try:
            if request.origin:
                self._sessions.resumed(self.program, request, request.origin)
            elif request.tools and request.params.get("tool_choice") != "none":
                return f"{self.program.title} cannot be given tools other than its own; name an API model"
        except CannotResume as why:
            return f"{self.program.title} cannot resume this point: {why}"
        return None

    def complete(self, request: Request) -> Reply:
        program = self.program
        environment = {name: value for name, value in os.environ.items() if name not in OUTER_SESSION}
        with TemporaryDirectory(prefix="turnledger-") as made:
            folder = scratch = Path(made)
            if request.origin:
                self._prove()
                copy, then, folder, recorded = self._sessions.resumed(program, request, request.origin)
                launch = program.resume(self._choice or recorded, copy, then, folder, scratch)
            else:
                launch = program.judge(self._choice, *_prompts(request), scratch)
            outcome = program.run(launch, folder, scratch, self.timeout, environment)
        if outcome.ran:
            raise Unusable(
                f"{program.title} ran a tool although all were blocked; check {folder} for changes"
            )
        if not outcome.reply:
            raise self._failure(outcome, request)
        if not (outcome.reply.text.strip() or outcome.reply.calls):
            raise NoDecision(f"{program.title} gave an empty reply")
        if outcome.reply.truncated and outcome.reply.calls:
            raise NoDecision(f"{program.title} ran out of output tokens before it decided")
        return outcome.reply

    def _prove(self) -> None:
        with self._lock:
            if not self._proved.is_set():
                prove(self.program)
                self._proved.set()

    def _failure(self, outcome: ProgramOutput, request: Request) -> ModelError | Unusable:
        title, said = self.program.title, Redactor().text(outcome.error[:2000])[:300]
        if outcome.status in (402, 429) or _LIMIT.search(said):
            return Unusable(
                f"{title} has reached a usage limit. The replies so far are stored, "
                f"so run the same command later to go on. It said: {said}"
            )
        if outcome.status == 413 or _OVERFLOW.search(said):
            return TooLong(f"the history (about {request.tokens:,} tokens) is too long for {title}: {said}")
        if outcome.status in (401, 403) or _LOGIN.search(said):
            return Unusable(
                f"{title} is not signed in: {self.program.sign_in}, then run this again. It said: {said}"
            )
        if _FLAGS.search(said):
            return Unusable(
                f"this version of {title} lacks an option that is needed; update it. It said: {said}"
            )
        if outcome.status == 404 or re.search(r"model .*not found", said, re.I):
            return Unusable(
                f"{title} has no such model; name one as {self.program.name}/NAME. It said: {said}"
            )
        return ModelError(f"{title} gave no reply: {said or 'it printed nothing'}")


def _prompts(request: Request) -> tuple[str, str]:
    """The system prompt and the prompt. A program takes one message, so a probe's history is written out."""
    first, *rest = request.messages
    system = text_of(first["content"])
    if first["role"] != "system":
        system, rest = "Answer the user.", request.messages
    if form := request.params.get("response_format", {}).get("json_schema"):
        system += f"\n\n{FORM}{dumps(form['schema']).decode()}"
    # On its own, a message that starts with a slash would be taken for a command.
    if len(rest) == 1 and not (alone := text_of(rest[0]["content"])).lstrip().startswith("/"):
        return system, alone
    lines = (dumps(message | {"content": text_of(message["content"])}).decode() for message in rest)
    return system, "\n".join([CONVERSATION, "", *lines])
