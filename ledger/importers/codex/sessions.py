"""Tell which session each record of a file belongs to."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.importers.codex import lineage
from ledger.importers.codex.rollout import RolloutFile, spawned_by
from ledger.importers.reader import Events, Reader, fingerprint, text
from ledger.importers.source import Record

RECORDS = ("session_meta", "response_item", "compacted", "turn_context", "event_msg")


@dataclass
class Codex(Reader):
    format = "codex"
    version = 2

    rollouts: dict[str, RolloutFile] = field(default_factory=dict)
    current: str | None = None
    ancestor: str | None = None
    """A fork copies its parent's lines, so the parent's header may come before the first item."""
    copied: dict[str, int] = field(default_factory=dict)
    """The fingerprint of each header that the current session copied."""

    @staticmethod
    def recognises(value: Json) -> bool:
        return value.get("type") in RECORDS and "payload" in value

    @staticmethod
    def folders() -> list[Path]:
        home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
        return [home / name for name in lineage.FOLDERS]

    def read(self, record: Record) -> Events:
        kind = record.value.get("type")
        if kind == "session_meta":
            self._header(record.value["payload"])
        elif kind == "response_item":
            self.ancestor = None
        # Without a header, the file's name ends with the session's id.
        session = self.current = self.current or record.source.name[-36:]
        if session not in self.rollouts:
            self.rollouts[session] = RolloutFile(session)
            if kind == "session_meta":
                return lineage.begin(self.rollouts[session], record)
        return self.rollouts[session].read(record)

    def _header(self, meta: Json) -> None:
        if (id := text(meta["id"])) is None:
            raise BadInput("session_meta: the session has no id")
        header = fingerprint(meta)
        if id == self.ancestor:
            self.copied[id] = header
        elif self.copied.get(id, header) != header:
            return  # An ancestor amended its header in mid-session, and the fork copied that line too.
        elif id != self.current:
            self.current, self.copied = id, {}
        self.ancestor = text(meta.get("forked_from_id")) or spawned_by(meta)
