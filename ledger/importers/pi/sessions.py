"""Tell which session each record of a file belongs to."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.importers.pi.tree import Tree
from ledger.importers.reader import Events, Reader, text
from ledger.importers.source import Record


@dataclass
class Pi(Reader):
    format = "pi"

    trees: dict[str, Tree] = field(default_factory=dict)
    current: str | None = None

    @staticmethod
    def recognises(value: Json) -> bool:
        if value.get("type") == "session":
            return "id" in value and "data" not in value
        return (
            "type" in value
            and "timestamp" in value
            and ("parentId" in value or isinstance(value.get("message"), dict))
        )

    @staticmethod
    def folders() -> list[Path]:
        home = Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()
        return [home / "sessions", *Path("~/.openclaw/agents").expanduser().glob("*/sessions")]

    def read(self, record: Record) -> Events:
        is_header = record.value.get("type") == "session"
        if is_header and not text(record.value.get("id")):
            raise BadInput("the session's header has no id")
        if is_header or self.current is None:  # Without a header, the file's name ends with the session's id.
            self.current = str(record.value["id"]) if is_header else record.source.name[-36:]
            yield from self.trees.setdefault(self.current, Tree(self.current)).begin(record)
        if not is_header:
            yield from self.trees[self.current].read(record)
