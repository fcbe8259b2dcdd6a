"""The hook's own `TURNLEDGER_*` variables."""

from enum import StrEnum

from ledger.settings import EnvSettings


class GuardMode(StrEnum):
    """What is restated after a compaction."""

    ALL = "all"
    PINS = "pins"
    OFF = "off"

    @classmethod
    def _missing_(cls, value: object) -> "GuardMode | None":
        return cls.__members__.get(str(value).strip().upper())


class HookSettings(EnvSettings):
    guard: GuardMode = GuardMode.ALL
    redact: bool = False
    """Whether to take well-known keys, tokens and passwords out of what is saved."""
