"""Record an agent's session with `Recorder`. Read, replay and judge recorded sessions with `Ledger`."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ledger.recorder import Recorder
    from turnledger.ledger import Ledger

__all__ = ["Ledger", "Recorder"]

_MODULES = {"Ledger": "turnledger.ledger", "Recorder": "ledger.recorder"}


def __getattr__(name: str) -> Any:
    """Load on first use, so that an agent which only records loads no SQL, web or model library."""
    if name not in _MODULES:
        raise AttributeError(f"module 'turnledger' has no attribute {name!r}")
    if not find_spec(_MODULES[name]):
        raise ImportError(
            f"{name} needs the full installation: install turnledger in place of turnledger-client"
        )
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
