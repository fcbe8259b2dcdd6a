"""What the monitor found."""

from fastapi import Request, Response

from api.http.access import READ
from api.http.deps import Wired
from api.monitor.alerts import latest_alert, list_alerts
from api.paging import Page
from api.web.routing import MaybeSeq, page, page_router

router = page_router()

PAGE = 100


@router.get("/alerts", dependencies=[READ])
def alert_list(request: Request, wiring: Wired, after: MaybeSeq = None) -> Response:
    """The newest first. A page is a stretch of ids, so erasures can leave it short."""
    newest = latest_alert(wiring.store) if after is None else after
    start = max(newest - PAGE, 0)
    found = [alert for alert in list_alerts(wiring.store, after=start, limit=PAGE) if alert.id <= newest]
    return page(request, "alerts.html", alerts=Page(items=found[::-1], next=start or None))
