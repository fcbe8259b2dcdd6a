"""The snapshot that is stored with each compaction."""

from collections.abc import Mapping

from pydantic import BaseModel
from sqlalchemy import Connection, delete, insert, select

from ledger.codec import dumps
from ledger.context import Log, View, build_view, render
from ledger.context.fold import fold
from ledger.context.snapshots import freeze
from ledger.events import Event
from ledger.store.log import StoredLog
from ledger.store.rows import events, snapshots
from ledger.store.sessions import Head


class Snapshot(BaseModel):
    seq: int
    tokens_before: int
    """As the compaction reports it, or else an estimate. Likewise `tokens_after`."""
    tokens_after: int
    hash: str


Folded = Mapping[tuple[str, int], tuple[Event, dict[str, View]]]
"""By session and seq, compactions with the views around them, which a tracker has folded already."""


def take_snapshot(
    connection: Connection, head: Head, seq: int, hash: bytes, folded: Folded | None = None
) -> None:
    if folded and (head.id, seq) in folded:
        compaction, views = folded[head.id, seq]
    else:
        log = StoredLog(connection, head)
        views = views_around(log, compaction := log.by_seq([seq])[seq])
    row = {"session": head.id, "seq": seq, "hash": hash}
    for side, view in views.items():
        reported = compaction.data.get(f"tokens_{side}")
        row[f"tokens_{side}"] = render(view).tokens if reported is None else reported
        row[side] = dumps(freeze(view))
    connection.execute(insert(snapshots), row)


def views_around(log: Log, compaction: Event) -> dict[str, View]:
    before = build_view(log, compaction.seq - 1)
    return {"before": before, "after": fold(before.copy(), [compaction], log)}


def rebuild_snapshots(connection: Connection, head: Head) -> None:
    connection.execute(delete(snapshots).where(snapshots.c.session == head.id))
    query = select(*events.c["seq", "hash"]).where(events.c.session == head.id, events.c.type == "compaction")
    for seq, hash in connection.execute(query.order_by(events.c.seq)).all():
        take_snapshot(connection, head, seq, hash)


def list_snapshots(connection: Connection, session: str, after: int, limit: int | None) -> list[Snapshot]:
    query = select(*snapshots.c["seq", "tokens_before", "tokens_after", "hash"])
    query = query.where(snapshots.c.session == session, snapshots.c.seq > after)
    rows = connection.execute(query.order_by(snapshots.c.seq).limit(limit))
    return [
        Snapshot(seq=seq, tokens_before=old, tokens_after=new, hash=hash.hex())
        for seq, old, new, hash in rows
    ]
