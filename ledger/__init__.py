"""Keep what happened in an agent's session, and rebuild what its model saw."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ledger.recorder import Recorder
    from ledger.redaction import Redactor

__all__ = ["Recorder", "Redactor"]


def __getattr__(name: str) -> Any:
    """Load on first use, since every import of a submodule passes through here."""
    if name == "Recorder":
        from ledger.recorder import Recorder

        return Recorder
    if name == "Redactor":
        from ledger.redaction import Redactor

        return Redactor
    raise AttributeError(f"module 'ledger' has no attribute {name!r}")
