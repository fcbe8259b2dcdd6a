"""Tell which session each record of a file belongs to."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.importers.codex.rollout import Rollout
from ledger.importers.reader import Events, Reader, text
from ledger.importers.source import Record

RECORDS = ("session_meta", "response_item", "compacted", "turn_context", "event_msg")


@dataclass
class Codex(Reader):
    format = "codex"

    rollouts: dict[str, Rollout] = field(default_factory=dict)
    current: str | None = None
    ancestor: str | None = None
    """A fork copies its parent's lines, so the header that comes next may be this session's."""

    @staticmethod
    def recognises(value: Json) -> bool:
        return value.get("type") in RECORDS and "payload" in value

    @staticmethod
    def folders() -> list[Path]:
        home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
        return [home / "sessions", home / "archived_sessions"]

    def read(self, record: Record) -> Events:
        ancestor, self.ancestor = self.ancestor, None
        if record.value.get("type") == "session_meta":
            meta = record.value["payload"]
            if (id := text(meta["id"])) is None:
                raise BadInput("session_meta: the session has no id")
            self.current = self.current if id == ancestor else id
            self.ancestor = text(meta.get("forked_from_id"))
        elif self.current is None:  # The header is lost. The file's name ends with the session's id.
            self.current = record.source.name[-36:]
        assert self.current is not None
        if self.current not in self.rollouts:
            self.rollouts[self.current] = Rollout(self.current)
        yield from self.rollouts[self.current].read(record)
