"""Work that calls a model: its cost first, then its progress, then its result."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse

from api.http.access import READ, RUN
from api.http.deps import SessionId, Wired
from api.paging import Page, page_of
from api.web import urls
from api.web.results import document_of, point_analyses
from api.web.routing import Seq, page, page_router, see
from api.web.timeline import response_after
from ledger.errors import BadInput, bad_input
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
    return page(request, "jobs.html", section=section, jobs=_runs(wiring, after, *kinds))


@router.get("/sessions/{session}/jobs", dependencies=[READ])
def session_jobs(request: Request, wiring: Wired, session: SessionId, after: str = "") -> Response:
    info = wiring.store.session(session)
    return page(request, "session_jobs.html", info=info, jobs=_runs(wiring, after, session=session))


@router.get("/sessions/{session}/points/{at}", dependencies=[READ])
def branch_point(request: Request, wiring: Wired, session: SessionId, at: Seq) -> Response:
    store = wiring.store
    return page(
        request,
        "point.html",
        info=store.session(session),
        context=store.context(session, at),
        recorded=response_after(store, session, at),
        model=wiring.settings.model,
    )


async def _filled_in(request: Request) -> dict[str, str]:
    return {name: text for name, value in (await request.form()).items() if (text := str(value).strip())}


@router.post("/sessions/{session}/points/{at}", dependencies=[RUN])
def estimate_cost(
    wiring: Wired, session: SessionId, at: Seq, fields: Annotated[dict[str, str], Depends(_filled_in)]
) -> Response:
    if (kind := fields.pop("kind", "")) not in point_analyses():
        raise BadInput(f"kind: choose from {', '.join(point_analyses())}")
    return _submit(wiring, kind, {**fields, "session": session, "at": at, "dry_run": True})


@router.get("/jobs/{id}/report", dependencies=[READ])
def download_report(wiring: Wired, id: str) -> Response:
    from api.web.report import html_report

    job = jobs.find(wiring, id)
    if (document := document_of(job)) is None or job.is_estimate:
        raise BadInput("only a finished run has a report")
    saved_as = {"content-disposition": f'attachment; filename="{job.kind}-{job.id}.html"'}
    return HTMLResponse(html_report(job.kind, document), headers=saved_as)


@router.get("/jobs/{id}", dependencies=[READ])
def job_page(request: Request, wiring: Wired, id: str) -> Response:
    job = jobs.find(wiring, id)
    return page(
        request,
        "job.html",
        job=job,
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


@router.post("/jobs/{id}/explain", dependencies=[RUN])
def estimate_explanation(wiring: Wired, id: str) -> Response:
    """With the replay's own rules, tools and caps, so that both speak of the same decision."""
    replay = jobs.find(wiring, id)
    if not (replay.kind == "replay" and replay.request and replay.result and not replay.is_estimate):
        raise BadInput("only a finished replay can be explained")
    shared = analyses()["explanation"].options.model_fields
    fields = {name: value for name, value in replay.request.items() if name in shared}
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


def _runs(wiring: Wiring, after: str, *kinds: str, session: str | None = None) -> Page[Job]:
    found = (
        jobs.find(wiring, job.id) for job in _listed(wiring, after, session) if not kinds or job.kind in kinds
    )
    return page_of((job for job in found if not job.is_estimate), PAGE, lambda job: job.id)


def _listed(wiring: Wiring, after: str, session: str | None) -> Iterator[Job]:
    while batch := jobs.listed(wiring, after, 1000, session=session):
        yield from batch
        after = batch[-1].id
