"""What a route can ask for."""

from typing import Annotated

from fastapi import Depends, Query
from starlette.requests import HTTPConnection

from ledger.events import EventType
from ledger.wiring import Wiring


async def _wiring(connection: HTTPConnection) -> Wiring:
    wiring: Wiring = connection.app.state.wiring
    return wiring


Wired = Annotated[Wiring, Depends(_wiring)]
After = Annotated[int, Query(ge=0, lt=2**63, description="The `next` of the previous page.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Types = Annotated[
    list[EventType],
    # Not `list`: pydantic reads a factory's signature for each request, which is slow for a built-in.
    Query(alias="type", default_factory=lambda: [], description="Only these types."),  # noqa: PIE807
]


def _session_id(session: str, connection: HTTPConnection, wiring: Wired) -> str:
    return wiring.store.resolve(session, cautious=connection.url.path.startswith("/v1/"))


def _session_filter(connection: HTTPConnection, wiring: Wired, session: str | None = None) -> str | None:
    return session and _session_id(session, connection, wiring)


SessionId = Annotated[str, Depends(_session_id)]
"""The path's `{session}`, which may be the start of an id."""
SessionFilter = Annotated[str | None, Depends(_session_filter)]
