"""Sessions of pi, and of the older OpenClaw."""

from ledger.importers.pi.sessions import Pi

__all__ = ["Pi"]
