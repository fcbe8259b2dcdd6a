"""What `audit` reads: sessions of the ledger, files and folders, or the user's recent coding sessions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ledger.context import Log
from ledger.errors import BadInput, NotFound
from ledger.importers import discover, files_in, read_sessions
from ledger.progress import Progress
from ledger.selection import moment
from ledger.store import Rejection
from ledger.wiring import Wiring
from replayer.point import was_cleared

OF_THE_LEDGER = ("all", "labels", "agent", "agent_model", "until", "by")
"""The options that only stored sessions can answer."""


def is_since(time: str | None, since: datetime) -> bool:
    """What has no readable time may be recent."""
    try:
        return datetime.fromisoformat(time or "").astimezone(UTC) >= since
    except (ValueError, OverflowError):
        return True


@dataclass
class Targets:
    wiring: Wiring
    sessions: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    found: list[Path] = field(default_factory=list)
    """Files that nobody named. One that cannot be read is a warning, not an error."""
    warnings: list[str] = field(default_factory=list)
    cleared: list[str] = field(default_factory=list)
    """Of the sessions that `logs` has passed, those whose context the provider cleared."""

    def add(self, name: str) -> None:
        path = Path(name)
        if path.exists() and not path.is_dir():
            self.files.append(path)
        elif "/" not in name and self._is_session(name):
            self.sessions.append(name)
        elif name and path.is_dir():
            self.found += files_in(path)
        else:
            raise NotFound(
                f"there is no file or session {name[:200]!r}; `turnledger sessions` lists the sessions"
            )

    def logs(self, progress: Progress) -> Iterator[Log]:
        total = len(self.sessions) + len(self.files) + len(self.found)
        for done, session in enumerate(self.sessions):
            counts = self.wiring.store.session(session).counts
            if counts.get("config") and was_cleared(self.wiring.store.events(session, types=["config"])):
                self.cleared.append(session)
            if counts.get("compaction"):
                progress("Auditing", done, total)
                yield self.wiring.store.load(session)
        for done, path in enumerate([*self.files, *self.found], len(self.sessions)):
            progress("Auditing", done, total)
            logs = self.read(path)
            self.cleared += [log.session for log in logs if was_cleared(log.between(1, log.last))]
            yield from logs

    def read(self, path: Path) -> list[Log]:
        rejected: list[Rejection] = []
        try:
            logs: list[Log] = [*read_sessions(path, rejected.append)]
            if rejected and not logs:
                raise BadInput(f"cannot read {path}: {rejected[0].reason}")
        except BadInput as error:
            if path in self.files:
                raise
            self.warnings.append(str(error).encode(errors="replace").decode())
            return []
        if rejected:
            first = rejected[0]
            where = f"line {first.line}" if first.line else f"index {first.index}"
            self.warnings.append(
                f"{first.file}: skipped {len(rejected)} record(s); at {where}: {first.reason}"
            )
        return logs

    def _is_session(self, name: str) -> bool:
        try:
            self.wiring.store.session(self.wiring.store.resolve(name))
        except NotFound:
            return False
        return True


def with_targets(fields: dict[str, Any], wiring: Wiring) -> dict[str, Any]:
    """A caller's options, with the files among its sessions set apart. `since` alone finds the user's own."""
    names, targets = fields.get("sessions"), Targets(wiring)
    stored = any(map(fields.get, OF_THE_LEDGER))
    for name in dict.fromkeys(names or ()):
        targets.add(str(name))
    if fields.get("since") and not (names or stored):
        targets.found = discover(moment(str(fields["since"])))
    if not (names or targets.found):
        fields = fields | {"all": True}
    elif (targets.files or targets.found) and stored and not fields.get("all"):
        raise BadInput("only sessions in the ledger can be selected or grouped; import the files first")
    return fields | {"sessions": targets.sessions, "targets": targets}
