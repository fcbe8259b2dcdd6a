"""What to look at today."""

from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Request, Response

from api.http.access import READ
from api.http.deps import Wired
from api.monitor.tallies import sessions_breaking
from api.paging import Page
from api.web.overview.deferred import Deferred
from api.web.overview.newest import newest_findings, newest_violations
from api.web.overview.selection import Chosen
from api.web.overview.survey import EXAMPLES, survey
from api.web.routing import infos_of, page, page_router
from ledger.errors import BadInput
from ledger.store.browse import first_lengths
from probes.repeats.run import recent_repeats

router = page_router()

QUICK_SESSIONS, QUICK_EVENTS = 300, 3000
"""Up to this size of the ledger, a page waits for the survey and for the repeats."""
NEWEST, MOST = 5, 200
PAGE = 100

Part = Literal["survey", "repeats"]
PARTS: dict[Part, Deferred[Any]] = {
    "survey": Deferred(survey),
    "repeats": Deferred(lambda store, chosen: recent_repeats(store, chosen=chosen)),
}


async def _typed(
    project: str = "", agent: str = "", label: str = "", since: str = "", until: str = ""
) -> dict[str, str]:
    fields = {"project": project, "agent": agent, "label": label, "since": since, "until": until}
    return {name: value.strip() for name, value in fields.items()}


Typed = Annotated[dict[str, str], Depends(_typed)]


@router.get("/overview", dependencies=[READ])
def overview(
    request: Request,
    wiring: Wired,
    typed: Typed,
    most: Annotated[int, Query(ge=1, le=MOST)] = NEWEST,
    dismissed: bool = False,
) -> Response:
    store = wiring.store
    lengths = first_lengths(store.database, QUICK_SESSIONS + 1)
    form: dict[str, Any] = {
        "typed": typed,
        "any_session": bool(lengths),
        "origin": str(request.base_url).rstrip("/"),
    }
    try:
        chosen = Chosen.typed(**typed)
    except BadInput as error:
        return page(request, "overview.html", 422, problem=str(error), survey=None, **form)
    findings = list(islice(newest_findings(store, chosen, dismissed), most + 1))
    violations = list(islice(newest_violations(store, chosen), most + 1))
    is_small = len(lengths) <= QUICK_SESSIONS
    surveyed = PARTS["survey"].get(store, chosen, is_small)
    repeats = PARTS["repeats"].get(store, chosen, is_small and sum(lengths) <= QUICK_EVENTS)
    named = [each.session for each in findings] + [each.alert.session for each in violations]
    if surveyed:
        named += surveyed.value.examples
    if repeats:
        named += [each.session for repeat in repeats.value.items for each in repeat.said[:EXAMPLES]]
    return page(
        request,
        "overview.html",
        problem=None,
        findings=findings,
        violations=violations,
        infos=infos_of(store, named),
        survey=surveyed,
        repeats=repeats,
        most_examples=EXAMPLES,
        most=most,
        more=min(most * 5, MOST),
        dismissed=dismissed,
        **form,
    )


@router.get("/overview/parts/{name}", dependencies=[READ])
def prepare_part(wiring: Wired, typed: Typed, name: Part) -> Response:
    """The overview asks for this when a part is missing or stale, and then refreshes itself."""
    PARTS[name].update(wiring.store, Chosen.typed(**typed))
    return Response()


@router.get("/overview/sessions", dependencies=[READ])
def sessions_of_cell(
    request: Request,
    wiring: Wired,
    typed: Typed,
    rule: str,
    week: str,
    version: str | None = None,
    unversioned: bool = False,
    after: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    key = {"week": week, **({"version": version} if version or unversioned else {})}
    found = sessions_breaking(wiring.store, rule, key, Chosen.typed(**typed))
    shown = found[after : after + PAGE]
    return page(
        request,
        "overview_sessions.html",
        typed=typed,
        cell={"rule": rule, "week": week, "version": version, "unversioned": unversioned or None},
        total=len(found),
        examples=Page(items=shown, next=after + PAGE if found[after + PAGE :] else None),
        infos=infos_of(wiring.store, (each.session for each in shown)),
    )
