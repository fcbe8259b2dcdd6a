"""Claude Code transcripts."""

from ledger.importers.claude_code.sessions import ClaudeCode

__all__ = ["ClaudeCode"]
