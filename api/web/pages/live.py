"""What every open page keeps asking."""

from typing import Any

from api.http.access import READ
from api.http.deps import Wired
from api.web.live import version_of
from api.web.routing import page_router

router = page_router()


@router.get("/live", dependencies=[READ])
def current_version(wiring: Wired, session: str | None = None) -> dict[str, Any]:
    return version_of(wiring, session)._asdict()
