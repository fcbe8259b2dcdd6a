"""An open page keeps asking for a version, and draws itself again when that has moved.

Short requests pass any proxy and reach any replica, and one that fails shows at once. A stream that
has gone silent looks the same as a quiet ledger.
"""

from typing import NamedTuple

from fastapi import Request

from api.http.deps import Wired
from api.monitor.alerts import latest_alert
from api.tokens import Scope
from api.web import urls
from ledger.store.browse import last_append
from ledger.store.erase import erasure_count
from ledger.wiring import Wiring
from probes import jobs


class Version(NamedTuple):
    url: str
    """Where to ask for the current one."""
    state: str
    erasures: int
    """Of the page's session. After another, nothing that was drawn may stay."""


def version_of(wiring: Wiring, session: str | None) -> Version:
    """Of one session, or else of the whole ledger. An erasure appends an event, so it moves both."""
    store = wiring.store
    newest_job = [f"{job.id} {job.state}" for job in jobs.listed(wiring, limit=1)]
    if session is None:
        state, erasures = [last_append(store.database), str(latest_alert(store))], 0
    else:
        state, erasures = [str(store.session(session).events)], erasure_count(store.database, session)
    return Version(urls.with_query("/live", session=session), " ".join(state + newest_job), erasures)


def note_version(request: Request, wiring: Wired) -> None:
    """Runs before a page reads anything, so that no change can fall between the two."""
    caller = request.state.caller
    is_page = "text/html" in request.headers.get("accept", "") and request.scope["path"] != "/live"
    if is_page and caller and Scope.READ in caller.scopes:
        session = request.path_params.get("session")
        request.state.version = version_of(wiring, session and wiring.store.resolve(session))
