"""Work that calls a model: its cost first, then its progress, then its result."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse

from api.http.access import READ, RUN, require
from api.http.deps import SessionId, Wired
from api.paging import page_of
from api.tokens import Scope
from api.web import urls
from api.web.forms import IN_VIEW, PointForm, point_forms
from api.web.results import document_of
from api.web.routing import Seq, infos_of, page, page_router, see
from api.web.stalls import hold_up
from api.web.timeline import response_after
from ledger.errors import BadInput, Busy, bad_input
from ledger.wiring import Wiring
from probes import jobs
from probes.analysis import analyses
from probes.jobs import Job

router = page_router()

PAGE = 30


@router.get("/replays", dependencies=[READ])
@router.get("/gates", dependencies=[READ])
@router.get("/checks", dependencies=[READ])
@router.get("/decay", dependencies=[READ])
@router.get("/experiments", dependencies=[READ])
def run_list(request: Request, wiring: Wired, after: str = "") -> Response:
    section = request.scope["route"].path.strip("/").title()
    kinds = [name for name, analysis in analyses().items() if analysis.section == section]
    return page(request, "jobs.html", section=section, **_runs(wiring, after, *kinds))


@router.get("/sessions/{session}/jobs", dependencies=[READ])
def session_jobs(request: Request, wiring: Wired, session: SessionId, after: str = "") -> Response:
    info = wiring.store.session(session)
    return page(request, "session_jobs.html", info=info, **_runs(wiring, after, session=session))


@router.get("/sessions/{session}/points/{at}", dependencies=[READ])
def branch_point(request: Request, wiring: Wired, session: SessionId, at: Seq, job: str = "") -> Response:
    """With `job`, its form starts from that job's request."""
    forms = point_forms()
    if job and (earlier := jobs.find(wiring, job)).kind in forms:
        forms[earlier.kind].fill_from(earlier.request or {})
    return _point_page(request, wiring, session, at, forms)


async def _filled_in(request: Request) -> dict[str, str]:
    return {name: text for name, value in (await request.form()).items() if (text := str(value).strip())}


@router.post("/sessions/{session}/points/{at}", dependencies=[RUN])
def estimate_cost(
    request: Request,
    wiring: Wired,
    session: SessionId,
    at: Seq,
    typed: Annotated[dict[str, str], Depends(_filled_in)],
    job: str = "",
) -> Response:
    forms = point_forms()
    if (form := forms.get(kind := typed.pop("kind", ""))) is None:
        raise BadInput(f"kind: choose from {', '.join(forms)}")
    earlier = jobs.find(wiring, job) if job else None
    given = earlier.request or {} if earlier and earlier.kind == kind else {}
    form.typed = typed
    try:
        options = form.checked(wiring, given | {"session": session, "at": at, "dry_run": True})
        return see(urls.job(jobs.submit(wiring, kind, options).id))
    except (BadInput, Busy) as error:
        require(request, Scope.READ)  # The form's page shows the session.
        form.error = form.in_its_words(str(error))
        return _point_page(request, wiring, session, at, forms, 422)


def _point_page(
    request: Request, wiring: Wiring, session: str, at: int, forms: dict[str, PointForm], status: int = 200
) -> Response:
    store = wiring.store
    return page(
        request,
        "point.html",
        status,
        info=store.session(session),
        context=store.context(session, at),
        recorded=response_after(store, session, at),
        forms=forms.values(),
        in_view=IN_VIEW,
        model=wiring.settings.model,
    )


@router.get("/jobs/{id}/report", dependencies=[READ])
def download_report(wiring: Wired, id: str) -> Response:
    from api.web.report import html_report

    job = jobs.find(wiring, id)
    if (document := document_of(job)) is None or job.is_estimate:
        raise BadInput("only a finished run has a report")
    saved_as = {"content-disposition": f'attachment; filename="{job.kind}-{job.id}.html"'}
    return HTMLResponse(html_report(job.kind, document, job.created), headers=saved_as)


@router.get("/jobs/{id}", dependencies=[READ])
def job_page(request: Request, wiring: Wired, id: str) -> Response:
    job = jobs.find(wiring, id)
    return page(
        request,
        "job.html",
        form=point_forms().get(job.kind),
        infos=infos_of(wiring.store, [job.session]),
        job=job,
        hold_up=hold_up(job),
        section=analyses()[job.kind].section if job.kind in analyses() else None,
        document=document_of(job),
        estimate=job.is_estimate,
        spent=jobs.spent_by(wiring, job),
        model=(job.request or {}).get("model") or wiring.settings.model,
    )


@router.post("/jobs/{id}/run", dependencies=[RUN])
def run_estimated(wiring: Wired, id: str) -> Response:
    estimate = jobs.find(wiring, id)
    if not (estimate.request and estimate.is_estimate and estimate.state == "done"):
        raise BadInput("only a finished estimate can be run")
    return _submit(wiring, estimate.kind, estimate.request | {"dry_run": False})


@router.post("/jobs/{id}/again", dependencies=[RUN])
def estimate_again(wiring: Wired, id: str) -> Response:
    job = jobs.find(wiring, id)
    return _submit(wiring, job.kind, (job.request or {}) | {"dry_run": True})


@router.post("/jobs/{id}/explain", dependencies=[RUN])
def estimate_explanation(wiring: Wired, id: str) -> Response:
    """With the replay's own baseline, rules, tools and caps, so that both speak of the same decision."""
    replay = jobs.find(wiring, id)
    if not (replay.kind == "replay" and replay.request and replay.result and not replay.is_estimate):
        raise BadInput("only a finished replay can be explained")
    shared = analyses()["explanation"].options.model_fields
    fields = {name: value for name, value in replay.request.items() if name in shared}
    if replay.result["baseline"] in ("full", "before"):
        fields["baseline"] = replay.result["baseline"]
    return _submit(
        wiring,
        "explanation",
        fields | {"at": replay.result["at"], "model": replay.result["model"], "dry_run": True},
    )


@router.post("/jobs/{id}/cancel", dependencies=[RUN])
def cancel(wiring: Wired, id: str) -> Response:
    return see(urls.job(jobs.cancel(wiring, id).id))


def _submit(wiring: Wiring, kind: str, fields: dict[str, Any]) -> Response:
    with bad_input():
        request = analyses()[kind].options.model_validate(fields)
    return see(urls.job(jobs.submit(wiring, kind, request).id))


def _runs(wiring: Wiring, after: str, *kinds: str, session: str | None = None) -> dict[str, Any]:
    found = (
        jobs.find(wiring, job.id) for job in _listed(wiring, after, session) if not kinds or job.kind in kinds
    )
    shown = page_of((job for job in found if not job.is_estimate), PAGE, lambda job: job.id)
    return {"jobs": shown, "infos": infos_of(wiring.store, (job.session for job in shown.items))}


def _listed(wiring: Wiring, after: str, session: str | None) -> Iterator[Job]:
    while batch := jobs.listed(wiring, after, 1000, session=session):
        yield from batch
        after = batch[-1].id
