"""What Claude Code or Codex writes to a hook's standard input."""

import json
import os
from pathlib import Path
from typing import NamedTuple


class Payload(NamedTuple):
    event: str
    session: str
    transcript: Path
    folders: tuple[Path, ...]
    """Where the agent was started, and where it works now."""
    source: str
    """Why a session starts. It is `compact` after a compaction."""
    summary: str | None
    """Codex never gives one."""
    from_subagent: bool
    tool: str = ""
    tool_input: object = None


def read_payload(raw: bytes) -> Payload:
    """Without pydantic, whose import would take longer than most events need in all."""
    try:
        fields = json.loads(raw)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or not isinstance(fields.get("hook_event_name"), str):
        raise ValueError("standard input is not a Claude Code hook payload; see `turnledger hook --help`")

    def text(name: str) -> str:
        value = fields.get(name)
        return value.encode(errors="replace").decode() if isinstance(value, str) else ""

    return Payload(
        event=text("hook_event_name"),
        session=text("session_id"),
        transcript=Path(text("transcript_path")),
        folders=tuple(map(Path, filter(None, (os.environ.get("CLAUDE_PROJECT_DIR"), text("cwd") or ".")))),
        source=text("source"),
        summary=text("compact_summary") if "compact_summary" in fields else None,
        from_subagent=bool(text("agent_id")),
        tool=text("tool_name"),
        tool_input=fields.get("tool_input"),
    )
