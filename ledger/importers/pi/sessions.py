"""Tell which session each record of a file belongs to."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ledger.codec import BOM, Json, loads
from ledger.errors import BadInput
from ledger.importers.pi.tree import Tree
from ledger.importers.reader import Events, Reader, fields, text
from ledger.importers.source import Record

ENTRIES = (
    "compaction",
    "branch_summary",
    "model_change",
    "thinking_level_change",
    "custom",
    "custom_message",
    "session_info",
    "label",
    "context_edit",
)


@dataclass
class Pi(Reader):
    format = "pi"
    version = 2

    trees: dict[str, Tree] = field(default_factory=dict)
    current: str | None = None

    @staticmethod
    def recognises(value: Json) -> bool:
        if value.get("type") == "session":
            return "id" in value and "data" not in value
        message = value.get("message")
        is_message = value.get("type") == "message" and isinstance(message, dict) and "role" in message
        return "timestamp" in value and (is_message or (value.get("type") in ENTRIES and "parentId" in value))

    @staticmethod
    def folders() -> list[Path]:
        home = Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()
        chosen = [os.environ.get("PI_CODING_AGENT_SESSION_DIR"), *map(_session_dir, (home, Path(".pi")))]
        return [
            home / "sessions",
            *(Path(each).expanduser() for each in chosen if each),
            *Path("~/.openclaw/agents").expanduser().glob("*/sessions"),
        ]

    def read(self, record: Record) -> Events:
        is_header = record.value.get("type") == "session"
        if is_header and not text(record.value.get("id")):
            raise BadInput("the session's header has no id")
        if is_header or self.current is None:  # Without a header, the file's name ends with the session's id.
            self.current = str(record.value["id"]) if is_header else record.source.name[-36:]
            yield from self.trees.setdefault(self.current, Tree(self.current)).begin(record)
        if not is_header:
            yield from self.trees[self.current].read(record)


def _session_dir(folder: Path) -> str | None:
    with suppress(OSError, BadInput):  # Settings that pi cannot read either name no folder.
        return text(
            fields(loads((folder / "settings.json").read_bytes().removeprefix(BOM))).get("sessionDir")
        )
    return None
