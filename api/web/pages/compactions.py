"""What a session's compactions kept and lost."""

from fastapi import Request, Response

from api.auditing import audit_stored
from api.http.access import READ
from api.http.deps import Wired
from api.web.compaction import sides
from api.web.routing import Seq, page, page_router
from api.web.timeline import neighbours
from ledger.errors import NotFound

router = page_router()


@router.get("/sessions/{session}/compactions", dependencies=[READ])
def compaction_list(request: Request, wiring: Wired, session: str) -> Response:
    store = wiring.store
    audits = audit_stored(wiring, session).compactions
    snapshots = {snapshot.seq: snapshot for snapshot in store.snapshots(session)}
    return page(request, "compactions.html", info=store.session(session), audits=audits, snapshots=snapshots)


@router.get("/sessions/{session}/compactions/{seq}", dependencies=[READ])
def compaction(request: Request, wiring: Wired, session: str, seq: Seq) -> Response:
    store = wiring.store
    snapshot = next(iter(store.snapshots(session, seq - 1, 1)), None)
    if snapshot is None or snapshot.seq != seq:
        raise NotFound(f"event {seq} of session {session!r} is not a compaction")
    audits = audit_stored(wiring, session).compactions
    with store.log(session) as log:
        before, after = sides(log, seq)
    return page(
        request,
        "compaction.html",
        info=store.session(session),
        snapshot=snapshot,
        audits=audits,
        index=[audit.seq for audit in audits].index(seq),
        before=before,
        after=after,
        next_point=neighbours(store, session, seq - 1)[1],
    )
