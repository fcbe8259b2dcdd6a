"""What the monitor found."""

from fastapi import Request, Response

from api.http.access import READ
from api.http.deps import Wired
from api.monitor.alerts import newest_alerts
from api.paging import page_of
from api.web.routing import MaybeSeq, page, page_router

router = page_router()

PAGE = 100


@router.get("/alerts", dependencies=[READ])
def alert_list(request: Request, wiring: Wired, after: MaybeSeq = None) -> Response:
    found = page_of(newest_alerts(wiring.store, after, PAGE + 1), PAGE, lambda alert: alert.id)
    infos = {id: wiring.store.session(id) for id in {alert.session for alert in found.items} if id}
    return page(request, "alerts.html", alerts=found, infos=infos)
