"""What a session's compactions kept and lost."""

from typing import Literal

from fastapi import Request, Response

from api.http.access import READ
from api.http.deps import SessionId, Wired
from api.monitor.dismissals import dismissed_in
from api.web.badges import quick_audits, read_audits
from api.web.compaction import sides
from api.web.routing import Seq, page, page_router
from api.web.timeline import neighbours
from ledger.errors import NotFound
from probes.audit import audit_compaction
from probes.audit.options import default_meanings

router = page_router()


@router.get("/sessions/{session}/compactions", dependencies=[READ])
def compaction_list(request: Request, wiring: Wired, session: SessionId) -> Response:
    info = wiring.store.session(session)
    if (audits := quick_audits(wiring, info)) is None:
        return page(request, "auditing.html", info=info)
    snapshots = {snapshot.seq: snapshot for snapshot in wiring.store.snapshots(session)}
    dismissed = dismissed_in(wiring.store, [session])
    return page(
        request, "compactions.html", info=info, audits=audits, snapshots=snapshots, dismissed=dismissed
    )


@router.get("/sessions/{session}/compactions/{seq}", dependencies=[READ])
def compaction(
    request: Request, wiring: Wired, session: SessionId, seq: Seq, items: Literal["", "all"] = ""
) -> Response:
    store = wiring.store
    snapshot = next(iter(store.snapshots(session, seq - 1, 1)), None)
    if snapshot is None or snapshot.seq != seq:
        raise NotFound(f"event {seq} of session {session!r} is not a compaction")
    info = store.session(session)
    if (audits := quick_audits(wiring, info)) is None:
        return page(request, "auditing.html", info=info)
    index = [audit.seq for audit in audits].index(seq)
    with store.log(session) as log:
        before, after = sides(log, seq)
        audit = audits[index]
        if items and audit.omitted:
            audit = audit_compaction(log, seq, default_meanings(), len(audit.items) + audit.omitted)
    return page(
        request,
        "compaction.html",
        info=info,
        snapshot=snapshot,
        audits=audits,
        index=index,
        audit=audit,
        all_items=bool(items),
        dismissed=dismissed_in(store, [session])[session, seq],
        before=before,
        after=after,
        next_point=neighbours(store, session, seq - 1)[1],
    )


@router.get("/sessions/{session}/audited", dependencies=[READ])
def wait_for_audit(wiring: Wired, session: SessionId) -> Response:
    """The page that stands in for a long audit asks for this, and then reloads."""
    read_audits(wiring, wiring.store.session(session))
    return Response()
