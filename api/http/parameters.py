"""Refuse a query parameter that a route does not know: a misspelt filter would give everything."""

from collections.abc import Iterator

from fastapi.dependencies.models import Dependant
from starlette.requests import HTTPConnection

from ledger.errors import BadInput


async def refuse_unknown_parameters(connection: HTTPConnection) -> None:
    route = connection.scope["route"]
    if not (connection.scope["query_string"] and route.path.startswith("/v1/")):
        return
    known = dict.fromkeys(_names(route.dependant))
    for name in connection.query_params:
        if name not in known:
            hint = f"the parameters are {', '.join(known)}" if known else "this route takes none"
            raise BadInput(f"unknown query parameter {name[:60]!r}; {hint}")


def _names(dependant: Dependant) -> Iterator[str]:
    yield from (field.alias for field in dependant.query_params)
    for each in dependant.dependencies:
        yield from _names(each)
