"""Fields that the requests of several kinds of job share."""

from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from probes.audit import Meaning


def as_list(given: Any) -> Any:
    return [] if given is None else [given] if isinstance(given, str) else given


Sessions = Annotated[
    list[str],
    Field(
        max_length=100_000,
        validation_alias=AliasChoices("sessions", "session"),
        description="One may also be given as `session`.",
    ),
    BeforeValidator(as_list),
]
Meanings = Annotated[list[Meaning] | None, Field(max_length=1000, description="Default: the server's.")]
