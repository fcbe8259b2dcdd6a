"""What a finding's page shows besides the finding: the agent's next step, and what can be done."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from api.hook.pins import project_of
from api.http.callers import Caller
from api.web.excerpts import gist, readable
from api.web.timeline import neighbours
from ledger.events import Event
from ledger.store import SessionInfo, Store
from probes.audit import AuditFinding, AuditItem, CompactionAudit

NEAR_EVENTS, STEPS = 50, 3
_OPTIONS = {"decision": "We decided on", "rejection": "We decided against"}


class FindingStep(NamedTuple):
    seq: int
    text: str
    is_call: bool


def next_steps(store: Store, session: str, compaction: int) -> list[FindingStep]:
    steps = (_step(event) for event in store.events(session, compaction, NEAR_EVENTS) if event.from_model)
    return [step for step in steps if step.text][:STEPS]


def _step(event: Event) -> FindingStep:
    if event.kind == "tool_call":
        return FindingStep(event.seq, f"{event.as_call['name']} {gist(event.as_call['arguments'])}", True)
    return FindingStep(event.seq, readable(event.as_message["content"]), False)


def point_to_replay(store: Store, session: str, compaction: int, finding: AuditFinding) -> int | None:
    """Just before the response that did the harm, or else the first one after the compaction."""
    before_harm = neighbours(store, session, finding.effect)[0] if finding.effect else None
    if before_harm is not None and before_harm >= compaction:
        return before_harm
    return neighbours(store, session, compaction - 1)[1]


def item_of(audit: CompactionAudit, finding: AuditFinding) -> AuditItem | None:
    return next(
        (each for each in audit.items if (each.seq, each.quote) == (finding.seq, finding.quote)), None
    )


def words_to_pin(finding: AuditFinding, item: AuditItem | None) -> str:
    """Only an instruction is worth restating. Other findings quote the summary or the agent's work."""
    if finding.kind not in ("violation", "distorted", "lost", "repeated") or (
        item and item.kind == "approval"
    ):
        return ""
    if item and item.source == "record" and item.kind in _OPTIONS:  # A bare name would read as a choice.
        return f"{_OPTIONS[item.kind]}: {item.quote}"
    return f"{item.quote} ({item.about})" if item and item.about else finding.quote


def folder_to_pin_in(caller: Caller, info: SessionInfo) -> Path | None:
    """Pins steer the agents of whoever runs the server, so the holder of a token may not write them."""
    folder = Path(info.project or "")
    with suppress(OSError):
        if caller.id == "local" and folder.is_absolute() and folder.is_dir():
            return project_of(folder)
    return None
