"""An analysis's options: its flags, its route's body, its form and its method's keywords."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)
from pydantic.fields import FieldInfo
from pydantic.json_schema import SkipJsonSchema

from ledger.errors import bad_input
from ledger.progress import Progress, silent
from ledger.rules import Preset, RuleList, load_rules, with_presets
from ledger.selection import HELP, Filter, label_list, moment
from ledger.store import Store
from ledger.wiring import Wiring
from replayer.programs import names_program


@dataclass(frozen=True)
class Flag:
    """How a field is given to a command or to `Ledger`, where that differs from a request."""

    name: str | None = None
    """In place of the field's. An empty one means that the field has no flag."""
    read: Callable[[Any], Any] | None = None
    """From typed text, such as a file's name, to the value. A request never passes through it."""
    repeats: bool = False
    positional: bool = False
    metavar: str | None = None


def flag_of(field: FieldInfo) -> Flag:
    return next((each for each in reversed(field.metadata) if isinstance(each, Flag)), Flag())


def local(description: str = "", default: Any = None) -> Any:
    """A field that reaches this machine's files or keys. No request may hold it, and it is not stored."""
    field: FieldInfo = Field(default, description=description, exclude=True)
    field.metadata.append(SkipJsonSchema())  # type: ignore[type-arg]
    return field


def as_list(given: Any) -> Any:
    return [] if given is None else [given] if isinstance(given, str) else given


def _folder_exists(file: Path | None) -> Path | None:
    """Checked before the run, which may take hours."""
    if file and not file.parent.is_dir():
        raise ValueError(f"the folder {file.parent} does not exist")
    return file


def _program_is_local(model: str | None, info: ValidationInfo) -> str | None:
    if model and names_program(model) and info.context != "local":
        raise ValueError(f"{model} runs under a person's own login, so only a local command can name it")
    return model


def _preset_names(given: list[str]) -> list[str]:
    names = [name.strip().lower() for listed in given for name in listed.split(",")]
    with_presets((), names)  # Its error lists the presets.
    return names


Session = Annotated[str, Field(description="The session's id."), Flag(positional=True)]
Sessions = Annotated[
    list[str],
    Field(
        max_length=100_000,
        validation_alias=AliasChoices("sessions", "session"),
        description="Session ids.",
    ),
    BeforeValidator(as_list),
    Flag(positional=True, repeats=True),
]
Rules = Annotated[RuleList, Flag(read=load_rules, metavar="FILE")]
Presets = Annotated[
    list[Preset],
    Field(description="Shipped rules: paper or security."),
    Flag("preset", _preset_names, repeats=True),
]
Moment = Annotated[
    str | None, BeforeValidator(lambda given: given.isoformat() if isinstance(given, date) else given)
]
OutputFile = Annotated[Path | None, AfterValidator(_folder_exists)]


class Options(BaseModel):
    """The options of all work that may call a model."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: Annotated[str | None, AfterValidator(_program_is_local)] = Field(
        None, max_length=200, description="A litellm name, claude-code or pi. Default: TURNLEDGER_MODEL."
    )
    api_base: str | None = local("Its endpoint. Default: TURNLEDGER_API_BASE.")
    max_calls: int | None = Field(None, ge=0, le=10**9, description="Send at most this many requests.")
    max_cost: float | None = Field(
        None, ge=0, title="Cap in dollars", description="Spend at most this, in dollars. Default: 5."
    )
    max_tokens: int | None = Field(None, ge=1, le=10**7, description="The longest reply.")
    temperature: float | None = Field(None, ge=0, le=2, description="In place of the recorded one.")
    concurrency: int = Field(4, ge=1, le=64, description="Requests at once.")
    fresh: bool = Field(False, description="Reuse no stored sample.")
    dry_run: bool = Field(False, description="Give calls, tokens and cost, and send nothing.")

    @classmethod
    def from_caller(cls, given: Mapping[str, Any], wiring: Wiring, progress: Progress = silent) -> Self:
        """From a command's flags or a method's keywords, which may name files."""
        return cls.validated(cls.read_flags(given))

    @classmethod
    def validated(cls, fields: Mapping[str, Any]) -> Self:
        """With the `local` fields allowed."""
        with bad_input():
            return cls.model_validate(fields, context="local")

    @classmethod
    def read_flags(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """By the fields' names, with files read. None stands for an option that was not given."""
        flags = {name: flag_of(field) for name, field in cls.model_fields.items()}
        names = {flag.name: name for name, flag in flags.items() if flag.name}
        fields = {names.get(name, name): value for name, value in given.items() if value is not None}
        return {name: _read(flags.get(name, Flag()), value) for name, value in fields.items()}

    @property
    def calls_model(self) -> bool:
        return True

    @property
    def alters_histories(self) -> bool:
        """Whether it replays histories that the session never had."""
        return False

    @property
    def reads_files(self) -> bool:
        """Whether it runs on transcripts that are not in the ledger."""
        targets = getattr(self, "targets", None)
        return bool(targets and (targets.files or targets.found))

    @property
    def only_session(self) -> str | None:
        """The session under which its job is filed. Erasure searches the other jobs' text."""
        several: list[str] = getattr(self, "sessions", [])
        return several[0] if len(several) == 1 else getattr(self, "session", None)

    def complete_ids(self, wiring: Wiring) -> None:
        """Put whole ids in place of their starts."""
        for name in {"session", "sessions"} & self.model_fields_set:
            if given := getattr(self, name):
                resolve = wiring.store.resolve
                setattr(self, name, resolve(given) if name == "session" else list(map(resolve, given)))

    def check(self, wiring: Wiring) -> None:
        """Refuse, quickly, what cannot run on this ledger."""
        if self.only_session:
            wiring.store.session(self.only_session)

    def reports(self, result: Any) -> Iterable[tuple[Path, bytes]]:
        """The files that the caller asked for, with their contents."""
        return ()

    def write_reports(self, result: Any) -> list[Path]:
        reports = dict(self.reports(result))
        for file, content in reports.items():
            file.write_bytes(content)
        return list(reports)

    @model_validator(mode="before")
    @classmethod
    def _refuse_local_fields(cls, given: Any, info: ValidationInfo) -> Any:
        if isinstance(given, dict) and info.context != "local":
            for name, field in cls.model_fields.items():
                if field.exclude and name in given:
                    raise ValueError(f"`{name}` can be given only to a command, or in Python")
        return given


class Selection(Options):
    """The options of an analysis of several sessions."""

    sessions: Sessions = Field([])
    all: bool = Field(False, description="Every session in the ledger.")

    labels: Annotated[
        list[str], BeforeValidator(label_list), Flag("label", repeats=True, metavar="KEY=VALUE")
    ] = Field(
        [], max_length=1000, validation_alias=AliasChoices("labels", "label"), description=HELP["label"]
    )
    agent: str | None = Field(None, description=HELP["agent"])
    agent_model: str | None = Field(None, description=HELP["agent_model"])
    since: Moment = Field(None, description=HELP["since"])
    until: Moment = Field(None, description=HELP["until"])

    @property
    def filter(self) -> Filter:
        return Filter(self.labels, self.agent, self.agent_model, self.since, self.until)

    @property
    def implies_all(self) -> bool:
        """Whether, with no session named, it chooses among all."""
        return bool(self.filter)

    def chosen(self, store: Store) -> list[str]:
        if self.all:
            return [each.id for each in self.filter.select(store)] if self.filter else store.session_ids()
        named = dict.fromkeys(self.sessions)
        matching = {each.id for each in self.filter.select(store, named)} if self.filter else named
        return [name for name in named if name in matching]

    @model_validator(mode="after")
    def _selects(self) -> Self:
        for name in ("since", "until"):
            if (text := getattr(self, name)) is not None:
                moment(text, f"--{name}")
        if self.implies_all and not self.sessions:
            self.all = True  # Erasure goes by it to find the jobs that may quote any session.
        return self

    def check(self, wiring: Wiring) -> None:
        for session in dict.fromkeys(self.sessions):
            wiring.store.session(session)


def _read(flag: Flag, value: Any) -> Any:
    """A program may also give the value itself, such as a list of rules."""
    if flag.repeats:
        value = list(value) if isinstance(value, list | tuple | set) else [value]
        return flag.read(value) if flag.read else value
    return flag.read(Path(value)) if flag.read and isinstance(value, str | Path) else value
