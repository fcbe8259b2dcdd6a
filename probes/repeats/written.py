"""Whether the instruction files that an agent reads in a project already say something."""

import os
from contextlib import suppress
from pathlib import Path

from probes.language import Statement, Text, find
from probes.language.statement import CLEAR
from probes.repeats.result import Repeat

NAMES = ("CLAUDE.md", "AGENTS.md", "CLAUDE.local.md", "AGENTS.override.md", ".claude/CLAUDE.md")
MAX_BYTES = 1024 * 1024


class Instructions:
    """Those of a project's folder, of the folders above it, and of the user."""

    def __init__(self, project: Path) -> None:
        claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "CLAUDE.md"
        codex = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser() / "AGENTS.md"
        self.texts: dict[Path, Text] = {}
        for file in [
            *(folder / name for folder in (project, *project.parents) for name in NAMES),
            claude,
            codex,
        ]:
            with suppress(OSError):
                if file.is_file() and file.stat().st_size <= MAX_BYTES:
                    self.texts[file] = Text([file.read_text("utf-8-sig", errors="replace")])

    def mark(self, repeat: Repeat, wordings: list[str]) -> None:
        traces = (
            (file, find(Statement(wording, CLEAR), text))
            for file, text in self.texts.items()
            for wording in wordings
        )
        file, trace = next(((file, trace) for file, trace in traces if trace.status == "kept"), (None, None))
        repeat.written, repeat.written_in = bool(file), str(file) if file else None
        repeat.evidence = trace.evidence if trace else None


def instructions_of(project: str | None) -> Instructions | None:
    """None unless the project is a folder of this machine."""
    is_folder = project and Path(project).is_absolute() and os.path.isdir(project)  # noqa: PTH112 (never raises)
    return Instructions(Path(project)) if project and is_folder else None
