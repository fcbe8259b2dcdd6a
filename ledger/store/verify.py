"""Check that sessions' chains are as they were written."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from ledger.clock import now
from ledger.codec import BOM, loads
from ledger.context.snapshots import freeze
from ledger.errors import BadInput, NotFound, bad_input
from ledger.progress import Progress, silent
from ledger.schema import Name
from ledger.store.chain import GENESIS, digest_of, link
from ledger.store.rows import StoredRow, events, sessions, snapshots
from ledger.store.snapshots import views_around
from ledger.store.store import Store, is_text, read_head

REMOVED = "the event was removed"

Fault = tuple[int, str]


class ChainHead(BaseModel):
    session: Name
    seq: int = Field(ge=1)
    hash: str = Field(pattern="^[0-9a-fA-F]{64}$")


class Checkpoint(BaseModel):
    """Where every chain stood at one moment. Kept elsewhere, it exposes a cut tail or a rewritten chain."""

    taken: str
    heads: list[ChainHead]


class Break(BaseModel):
    session: str
    seq: int
    """The first event that cannot be trusted."""
    reason: str


class Verification(BaseModel):
    ok: bool = True
    sessions: int = 0
    events: int = 0
    broken: list[Break] = []


def take_checkpoint(store: Store) -> Checkpoint:
    query = select(*sessions.c["id", "events", "hash"]).where(sessions.c.events > 0).order_by(sessions.c.id)
    with store.database.read() as connection:
        rows = connection.execute(query).all()
    heads = [ChainHead(session=id, seq=seq, hash=hash.hex()) for id, seq, hash in rows]
    return Checkpoint(taken=now(), heads=heads)


def read_checkpoint(file: Path) -> Checkpoint:
    with bad_input(f"{file} is not as `turnledger checkpoint` writes it"):
        return Checkpoint.model_validate_json(file.read_bytes().removeprefix(BOM))


def verify(
    store: Store,
    sessions: Iterable[str] | None = None,
    checkpoint: Checkpoint | None = None,
    progress: Progress = silent,
) -> Verification:
    """Check these sessions, or else every one that the ledger or the checkpoint mentions."""
    kept = {head.session: head for head in checkpoint.heads} if checkpoint else {}
    names = sorted({*_mentioned_sessions(store), *kept}) if sessions is None else sessions
    result = Verification()
    for session in names:
        result.sessions += 1
        if fault := _first_fault(store, session, kept.get(session), result, progress):
            result.broken.append(Break(session=session, seq=fault[0], reason=fault[1]))
    result.ok = not result.broken
    return result


def _mentioned_sessions(store: Store) -> list[str]:
    with store.database.read() as connection:
        return [*connection.scalars(select(events.c.session).distinct()), *store.session_ids()]


def _first_fault(
    store: Store, session: str, kept: ChainHead | None, result: Verification, progress: Progress
) -> Fault | None:
    # Read before the head, which an honest writer moves in the same transaction as the events.
    highest = _highest_seq(store, session)
    try:
        with store.database.read() as connection:
            head = read_head(connection, session)
    except NotFound:
        if highest or kept:
            return 1, "the session was removed"
        raise
    previous, seq = GENESIS, 0
    blanked: list[int] = []
    compactions: list[int] = []
    for seq, row in enumerate(store.rows(session, limit=head.events), 1):
        if reason := _fault(row, seq, previous):
            return seq, reason
        if kept and kept.seq == seq and kept.hash.lower() != row.hash.hex():
            return 1, f"the chain up to event {seq} was rewritten after the checkpoint"
        if row.data is None:
            blanked.append(seq)
        elif blanked:
            for first, last in _erased_by(row):
                del blanked[bisect_left(blanked, first) : bisect_right(blanked, last)]
        if row.type == "compaction":
            compactions.append(seq)
        previous = row.hash
        result.events += 1
        if result.events % 1000 == 0:
            progress("Verifying events", result.events, None)
    if seq < max(head.events, kept.seq if kept else 0):
        return seq + 1, REMOVED
    if previous != head.hash or highest > seq:
        return max(seq, 1), "the chain does not end at the session's recorded head"
    fault = (blanked[0], "its data was removed, and no erasure is on record") if blanked else None
    fault = fault or _snapshot_fault(store, session, compactions, seq)
    if fault and _was_erased_since(store, session, seq):
        return _first_fault(store, session, kept, result, progress)
    return fault


def _highest_seq(store: Store, session: str) -> int:
    if not is_text(session):
        return 0
    with store.database.read() as connection:
        return connection.scalar(select(func.max(events.c.seq)).where(events.c.session == session)) or 0


def _fault(row: StoredRow, seq: int, previous: bytes) -> str | None:
    if row.seq != seq:
        return REMOVED
    # SQLite lets a column hold any type, so a tampered one may not be bytes.
    if row.data is not None and not (
        isinstance(row.data, bytes)
        and isinstance(row.salt, bytes)
        and digest_of(row.salt, row.data) == row.digest
    ):
        return "its data was changed"
    try:
        intact = link(previous, row.envelope, row.digest) == row.hash
    except TypeError:
        intact = False
    return None if intact else "it was changed or moved"


def _erased_by(row: StoredRow) -> Iterator[tuple[int, int]]:
    """The ranges of seqs that this event records as erased. An `other` event may hold anything."""
    if row.type != "other" or row.data is None or b'"erasure"' not in row.data:
        return
    match loads(row.data):
        case {"erasure": {"seqs": list(ranges)}}:
            for pair in ranges:
                match pair:
                    case [int(first), int(last)]:
                        yield first, last


def _was_erased_since(store: Store, session: str, seq: int) -> bool:
    """An erasure that commits during the check blanks events before the check can see its record."""
    return any(any(_erased_by(row)) for row in store.rows(session, seq, types=["other"]))


def _snapshot_fault(store: Store, session: str, compactions: list[int], last: int) -> Fault | None:
    """Contexts start from snapshots, so a forged one would misreport what the model saw."""
    query = select(snapshots.c.seq).where(snapshots.c.session == session, snapshots.c.seq <= last)
    with store.database.read() as connection:
        if odd := set(connection.scalars(query)) ^ set(compactions):
            return min(odd), "a snapshot was added or removed here"
    with store.log(session) as log:
        for seq in compactions:
            for side, view in views_around(log, log.by_seq([seq])[seq]).items():
                try:
                    intact = log.snapshot(seq, side) == freeze(view)
                except BadInput:
                    intact = False
                if not intact:
                    return seq, "its snapshot is not what the events give"
    return None
