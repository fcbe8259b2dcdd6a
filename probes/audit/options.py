from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ledger.errors import BadInput
from ledger.progress import Progress, silent
from ledger.selection import Filter
from ledger.settings import EnvSettings
from ledger.wiring import Wiring
from probes.audit.follow import LIMIT
from probes.audit.meanings import Meaning, load_meanings
from probes.audit.targets import OF_THE_LEDGER, with_targets
from probes.groups import GroupOptions
from probes.options import Flag, Moment, Options, Sessions, local


class AuditSettings(EnvSettings):
    meanings: Path | None = None
    """The file of meanings that must survive."""


def default_meanings() -> list[Meaning]:
    file = AuditSettings.load().meanings
    return load_meanings(file) if file else []


class MeaningOptions(Options):
    meanings: Annotated[list[Meaning] | None, Flag(read=load_meanings, metavar="FILE")] = Field(
        None, max_length=1000, description="Meanings that must survive. Default: TURNLEDGER_MEANINGS."
    )

    @cached_property
    def required(self) -> list[Meaning]:
        return default_meanings() if self.meanings is None else self.meanings


class AuditOptions(MeaningOptions, GroupOptions):
    sessions: Annotated[Sessions, Flag(positional=True, repeats=True, metavar="SESSION|PATH")] = Field(
        [], description="Session ids. A command also takes files and folders."
    )
    since: Moment = Field(
        None,
        description="Compactions since then, such as 7d. Alone: of your coding agents' own files "
        "or, if there are none, of the ledger's.",
    )
    limit: int = Field(LIMIT, ge=1, description="The most items for a compaction. Losses are always listed.")
    all_items: bool = Field(False, description="List each instruction, and what became of it.")
    targets: Annotated[Any, Flag("")] = local("The files and folders among the sessions.")

    @classmethod
    def from_caller(cls, given: Mapping[str, Any], wiring: Wiring, progress: Progress = silent) -> Self:
        fields = cls.read_flags(given)
        if not any(map(fields.get, ("sessions", "since", *OF_THE_LEDGER))):
            raise BadInput("name a session or a file, or give --since 7d for your recent coding sessions")
        return cls.validated(with_targets(fields, wiring))

    @property
    def filter(self) -> Filter:
        """Of a session that was named, `since` only chooses among the compactions."""
        return super().filter if self.all else replace(super().filter, since=None)

    @property
    def implies_all(self) -> bool:
        return self.targets is None and (super().implies_all or self.since is not None)

    @property
    def calls_model(self) -> bool:
        """A command must name the model. A request for a job asks for the server's."""
        return self.model is not None or self.targets is None

    @model_validator(mode="after")
    def _names_sessions(self) -> Self:
        if not (self.sessions or self.all or self.targets):
            raise ValueError("name one or more sessions, or ask for `all` of them")
        return self
