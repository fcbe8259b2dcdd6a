"""Codex rollouts."""

from ledger.importers.codex.sessions import Codex

__all__ = ["Codex"]
