from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field

from ledger.progress import Progress, silent
from ledger.wiring import Wiring
from probes.audit.targets import with_targets
from probes.options import Flag, Moment, Selection, Sessions, local


class RepeatsOptions(Selection):
    sessions: Annotated[Sessions, Flag(positional=True, repeats=True, metavar="SESSION|PATH")] = Field(
        [], description="Session ids. A command also takes files and folders. Default: the whole ledger."
    )
    since: Moment = Field(
        None,
        description="What was said since then, such as 30d. Alone: in your coding agents' own files "
        "or, if there are none, in the ledger.",
    )
    project: str | None = Field(None, description="One project, by its path or its last part.")
    limit: int = Field(
        100, ge=1, le=1000, description="How many repeats to give. Without it, 20 are printed."
    )
    targets: Annotated[Any, Flag("")] = local("The files and folders. Only with it are projects' files read.")

    @classmethod
    def from_caller(cls, given: Mapping[str, Any], wiring: Wiring, progress: Progress = silent) -> Self:
        return cls.validated(with_targets(cls.read_flags(given), wiring))

    @property
    def implies_all(self) -> bool:
        return self.targets is None

    @property
    def calls_model(self) -> bool:
        return self.model is not None
