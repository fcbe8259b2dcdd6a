"""One finding, and what a person can do about it."""

import shlex
from typing import Annotated

from fastapi import Form, Request, Response

from api.hook.pins import Pins
from api.http.access import READ, WRITE
from api.http.deps import SessionId, Wired
from api.monitor.dismissals import Dismissal, dismiss, dismissed_in, restore
from api.web import urls
from api.web.badges import Audits, quick_audits, quick_badges, read_audits
from api.web.compaction import sides
from api.web.finding import folder_to_pin_in, item_of, next_steps, point_to_replay, words_to_pin
from api.web.routing import Seq, page, page_router, see
from ledger.clock import now
from ledger.errors import BadInput, NotFound, TooLarge
from probes.audit import AuditFinding

router = page_router()

PATH = "/sessions/{session}/compactions/{seq}/findings/{key}"


@router.get(PATH, dependencies=[READ])
def finding_page(
    request: Request, wiring: Wired, session: SessionId, seq: Seq, key: str, pinned: bool = False
) -> Response:
    return _page(request, wiring, session, seq, key, pinned=pinned)


@router.post(PATH + "/dismissal", dependencies=[READ, WRITE])
def dismiss_finding(
    wiring: Wired, session: SessionId, seq: Seq, key: str, undo: Annotated[bool, Form()] = False
) -> Response:
    read_at, dismissal = now(), Dismissal(session=session, seq=seq, finding=key)
    _find(read_audits(wiring, wiring.store.session(session)), seq, key)
    if undo:
        restore(wiring.store, dismissal)
    else:
        dismiss(wiring.store, dismissal, read_at)
    return see(urls.finding(session, seq, key))


@router.post(PATH, dependencies=[READ, WRITE])
def pin_finding(
    request: Request, wiring: Wired, session: SessionId, seq: Seq, key: str, text: Annotated[str, Form()] = ""
) -> Response:
    if (folder := folder_to_pin_in(request.state.caller, wiring.store.session(session))) is None:
        raise BadInput("this server cannot pin for that project; run `turnledger pin` in its folder")
    try:
        Pins().add(folder, text)
    except (BadInput, TooLarge) as error:
        return _page(request, wiring, session, seq, key, typed=text, problem=str(error))
    return see(urls.with_query(urls.finding(session, seq, key), pinned=1))


def _page(
    request: Request,
    wiring: Wired,
    session: str,
    seq: int,
    key: str,
    pinned: bool = False,
    typed: str | None = None,
    problem: str | None = None,
) -> Response:
    store, info = wiring.store, wiring.store.session(session)
    if (audits := quick_audits(wiring, info)) is None:
        return page(request, "auditing.html", info=info)
    finding = _find(audits, seq, key)
    with store.log(session) as log:
        summaries = [row for row in sides(log, seq)[1].rows if row.speaker == "Summary"]
    item = item_of(next(audit for audit in audits if audit.seq == seq), finding)
    words = words_to_pin(finding, item)
    return page(
        request,
        "finding.html",
        422 if problem else 200,
        info=info,
        seq=seq,
        finding=finding,
        item=item,
        summaries=summaries,
        steps=next_steps(store, session, seq),
        broken=quick_badges(wiring, [info])[session].violations,
        point=point_to_replay(store, session, seq, finding),
        dismissed=key in dismissed_in(store, [session])[session, seq],
        words=words if typed is None else typed,
        command=words and shlex.join(["turnledger", "pin", *(["--"] if words[0] == "-" else []), words]),
        folder=folder_to_pin_in(request.state.caller, info),
        pinned=pinned,
        problem=problem,
    )


def _find(audits: Audits, seq: int, key: str) -> AuditFinding:
    for finding in (each for audit in audits if audit.seq == seq for each in audit.findings):
        if finding.key == key:
            return finding
    raise NotFound(f"the compaction at event {seq} has no such finding now; later events can settle one")
