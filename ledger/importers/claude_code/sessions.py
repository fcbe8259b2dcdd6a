"""Tell which session each record of a file belongs to."""

import os
import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ledger.codec import Json
from ledger.importers.claude_code.content import subagent_session
from ledger.importers.claude_code.forks import inherited
from ledger.importers.claude_code.transcript import Transcript
from ledger.importers.reader import Events, Reader, present, text
from ledger.importers.source import Record

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
CHAINS_SEARCHED = 50
FORK = "fork-context-ref"


@dataclass
class ClaudeCode(Reader):
    format = "claude-code"
    version = 2

    transcripts: dict[str, Transcript] = field(default_factory=dict)
    sessions: dict[str, str] = field(default_factory=dict)
    """For each id that records carry, the session that they go to."""
    current: str | None = None
    waiting: list[int] = field(default_factory=list)
    """Bookkeeping that came before the first linked record of its session."""

    @staticmethod
    def recognises(value: Json) -> bool:
        if value.get("type") in ("file-history-snapshot", FORK):
            return True
        linked = any(name in value for name in ("sessionId", "parentUuid", "leafUuid"))
        return linked and "type" in value and "messages" not in value and "role" not in value

    @staticmethod
    def folders() -> list[Path]:
        return [Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "projects"]

    def read(self, record: Record) -> Events:
        value = record.value
        own = text(value.get("sessionId"))
        session = self.sessions.get(own) if own else self.current
        goes_on = own and own == session == self.current and not (self.waiting or value.get("isSidechain"))
        if not goes_on and text(value.get("uuid")):
            return self._linked(record, own or self.current or record.source.name)
        if session:
            return self.transcripts[session].read(record)
        self.waiting.append(record.offset)
        return ()

    def _linked(self, record: Record, own: str) -> Events:
        value = record.value
        if value.get("isSidechain"):
            session = self._subagent(value, own)
            if not self.transcripts:  # A subagent's own file, whose bookkeeping carries the parent's id.
                self.current = self.sessions[own] = session
        else:
            session = self.current = self.sessions[own] = self._main(record, own)
        if session not in self.transcripts:
            transcript = self.transcripts[session] = Transcript(session)
            yield from transcript.begin(record, self._about(value, own, session))
        if self.waiting:
            waiting, self.waiting = self.waiting, []
            for early in map(record.at, waiting):
                if early.value.get("type") == FORK:
                    yield from self.transcripts[session].inherit(early, inherited(early, ClaudeCode()))
                else:
                    yield from self.transcripts[session].read(early)
        yield from self.transcripts[session].read(record)

    def _main(self, record: Record, own: str) -> str:
        known = self.sessions.get(own)
        if known == own or (known and not known.startswith(subagent_session(own, ""))):
            return known
        # A resumed session's file is named for the new id, and opens with records that carry the old one.
        named = record.source.name
        if self.current is None and _UUID.fullmatch(named) and record.source.mentions(f'"{named}"'):
            return named
        if self.current == named and named not in self.sessions:
            return named
        # Where the chain goes on under a new id, the model saw one conversation.
        if self.current and known is None and self.transcripts[self.current].continued_by(record.value):
            return self.current
        return own

    def _subagent(self, value: Json, own: str) -> str:
        if agent := text(value.get("agentId")):
            return subagent_session(own, agent)
        # Early versions wrote subagents into the parent's file, as chains without an id.
        prefix = subagent_session(own, "")
        for session in islice(reversed(self.transcripts), CHAINS_SEARCHED):
            if session.startswith(prefix) and self.transcripts[session].continued_by(value):
                return session
        return subagent_session(own, value["uuid"][:8])

    @staticmethod
    def _about(value: Json, own: str, session: str) -> Json:
        origin = (
            {}
            if own == session
            else {"parent" if value.get("isSidechain") else "forked_from": {"session": own}}
        )
        labels = present(cwd=text(value.get("cwd")), version=text(value.get("version")))
        return {"agent": "claude-code", "labels": labels, "records_grants": False, **origin}
