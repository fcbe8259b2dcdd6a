"""What the monitor found."""

from typing import Literal

from fastapi import Request, Response

from api.http.access import READ
from api.http.deps import SessionFilter, Wired
from api.monitor.alerts import Kind, newest_alerts
from api.paging import page_of
from api.web.routing import MaybeSeq, infos_of, page, page_router

router = page_router()

PAGE = 100

Only = Literal["", "violations", "compactions", "limits", "unchecked"]
KINDS: dict[Only, tuple[Kind, ...]] = {
    "": (),
    "violations": ("violation",),
    "compactions": ("loss", "possible_loss", "probe", "decision"),
    "limits": ("depth", "tokens"),
    "unchecked": ("unchecked",),
}


@router.get("/alerts", dependencies=[READ])
def alert_list(
    request: Request, wiring: Wired, session: SessionFilter, only: Only = "", after: MaybeSeq = None
) -> Response:
    store = wiring.store
    found = page_of(newest_alerts(store, after, PAGE + 1, KINDS[only], session), PAGE, lambda alert: alert.id)
    infos = infos_of(store, [session, *(alert.session for alert in found.items)])
    return page(request, "alerts.html", alerts=found, infos=infos, only=only, filters=KINDS, session=session)
