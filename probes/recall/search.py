"""Look through a session, and then through the others of its project."""

from dataclasses import dataclass, field
from itertools import islice

from ledger.context import build_view, path
from ledger.store import Store
from ledger.store.browse import recent_sessions
from ledger.store.sessions import SessionInfo
from probes.recall.notes import notes_of
from probes.recall.question import Question
from probes.recall.ranking import NoteRanking, RankedNote

MAX_HITS = 8
PROJECT_EVENTS = 50_000
"""The latest other sessions are read until they hold this many events. Nothing is kept between questions,
so an erasure holds from the next one."""
OTHER_SESSION = 0.6
IN_CONTEXT = 0.5
"""Not 0, because the ledger may not have heard of the latest compaction yet."""


@dataclass
class Recalled:
    hits: list[RankedNote] = field(default_factory=list)
    in_context: set[int] = field(default_factory=set)
    """The events of the agent's own session that no compaction is known to have removed."""
    others: int = 0
    """How many other sessions were searched."""
    left_out: int = 0
    """How many older ones were not."""


def search(store: Store, question: Question, own: SessionInfo | None, project: str | None) -> Recalled:
    ranking, found, events = NoteRanking(question), Recalled(), 0
    if own:
        log = store.load(own.id)
        found.in_context = {item.seq for item in build_view(log).items.values() if not item.edit}
        for note in notes_of(path(log), subagent=bool(own.parent)):
            ranking.add(note, IN_CONTEXT if note.event.seq in found.in_context else 1.0)
    for other in recent_sessions(store.database) if project else ():
        if other.project != project or (own and other.id == own.id):
            continue
        if events >= PROJECT_EVENTS:
            found.left_out += 1
            continue
        events, found.others = events + other.events, found.others + 1
        for note in notes_of(path(store.load(other.id)), subagent=bool(other.parent)):
            ranking.add(note, OTHER_SESSION)
    found.hits = list(islice(ranking.hits(), MAX_HITS))
    return found
