"""The queue of probes to review."""

from typing import Annotated

from fastapi import Form, Request, Response
from fastapi.responses import PlainTextResponse

from api.http.access import READ, WRITE
from api.http.deps import SessionId, Wired
from api.paging import page_of
from api.web import urls
from api.web.excerpts import Shown, show
from api.web.routing import MaybeSeq, infos_of, page, page_router, see
from ledger.clock import now
from ledger.errors import NotFound, bad_input
from ledger.store import Store
from probes.audit.options import default_meanings
from probes.reconstruction import Probe, derive_probes, list_probes
from probes.reconstruction.probe import Edit, Review
from probes.reconstruction.stored import add_probes, edit_probes, find_probe, stored_ids

router = page_router()

PAGE = 50
MAX_SOURCES = 3


@router.get("/probes", dependencies=[READ])
def review_queue(
    request: Request,
    wiring: Wired,
    review: Review = "pending",
    session: str = "",
    after: str = "",
    at: MaybeSeq = None,
    made: MaybeSeq = None,
) -> Response:
    """`at` keeps to the probes of one compaction, and `made` says how many were just derived there."""
    listed = list_probes(wiring.store, [session] if session else [], review, after, None if at else PAGE + 1)
    listed = [probe for probe in listed if not at or probe.holds_at(at)]
    shown = page_of(listed, PAGE, lambda probe: probe.id)
    sources = {probe.id: _sources(wiring.store, probe) for probe in shown.items}
    return page(
        request,
        "probes.html",
        probes=shown,
        sources=sources,
        infos=infos_of(wiring.store, (probe.session for probe in shown.items)),
        review=review,
        session=session,
        at=at,
        made=made,
    )


@router.get("/probes/left", dependencies=[READ])
def probes_left(request: Request, wiring: Wired, ids: str) -> Response:
    """An open queue drops what was erased. It is not drawn anew, which would lose its reviews' undo."""
    drawn = [id for id in ids.split(",")[:PAGE] if id.isprintable()]
    if not (stored := stored_ids(wiring.store, drawn)):
        raise NotFound("these probes were erased")
    return page(request, "probes_left.html", left=[id for id in drawn if id in stored])


@router.post("/probes/{id}", dependencies=[READ, WRITE])
def review_probe(
    wiring: Wired,
    id: str,
    review: Annotated[Review, Form()],
    question: Annotated[str, Form()] = "",
    answer: Annotated[str, Form()] = "",
    seen: Annotated[str, Form()] = "",
    quiet: Annotated[bool, Form()] = False,
) -> Response:
    """With `quiet`, it answers with only the probe's new `wording`."""
    probe = find_probe(wiring.store, id)
    # A form sends line ends as CRLF.
    typed = {
        name: text.replace("\r\n", "\n")
        for name, text in (("question", question), ("answer", answer))
        if text
    }
    with bad_input():
        edit = Edit.model_validate({"review": review} | ({} if review == "rejected" else typed))
    [saved] = edit_probes(wiring.store, [id], edit, seen)
    return PlainTextResponse(saved.wording) if quiet else see(urls.with_query("/probes", review=probe.review))


@router.post("/sessions/{session}/probes", dependencies=[READ, WRITE])
def generate_probes(wiring: Wired, session: SessionId, at: MaybeSeq = None) -> Response:
    read_at, log = now(), wiring.store.load(session)
    found = add_probes(
        wiring.store, derive_probes(log, default_meanings(), min(at, log.last) if at else None), read_at
    )
    return see(urls.with_query("/probes", session=session, at=at, made=str(len(found))))


def _sources(store: Store, probe: Probe) -> list[Shown]:
    with store.log(probe.session) as log:
        return [show(event) for _, event in sorted(log.by_seq(probe.sources[:MAX_SOURCES]).items())]
