"""Who may call what. A route says `dependencies=[READ]`, `[WRITE]` or `[RUN]`."""

from ipaddress import ip_address
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Security
from fastapi.security import HTTPBearer, SecurityScopes

from api.http.callers import LOCAL, Caller, Callers
from api.tokens import Scope

COOKIE = "turnledger_login"
SAFE_METHODS = ("GET", "HEAD")

HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
"""On every response that does not set its own."""

_BEARER = HTTPBearer(auto_error=False, scheme_name="token", description="From `turnledger tokens create`.")


def identify(request: Request) -> Caller | None:
    """The caller, or None for a stranger. A request that another site made a browser send is refused."""
    callers: Callers = request.app.state.callers
    if not callers.needs_token():
        # A page can point its own name at 127.0.0.1, and is then of the same origin as this server.
        if not is_loopback(_host_name(request)):
            raise HTTPException(403, "without a token this server answers only as localhost; check `Host`")
        _refuse_other_sites(request)
        return LOCAL
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return callers.by_token(secret.strip())
    _refuse_other_sites(request)
    if not (cookie := request.cookies.get(COOKIE)):
        return None
    if request.method not in SAFE_METHODS and not {"origin", "sec-fetch-site"} & set(request.headers):
        raise HTTPException(403, "a change made with the login cookie needs the browser's `Origin` header")
    return callers.by_login(cookie)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def unauthorized() -> HTTPException:
    detail = "send a valid token, as `Authorization: Bearer TOKEN`"
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _host_name(request: Request) -> str:
    host = request.headers.get("host", "")
    name, _, port = host.rpartition(":")
    return (name if port.isdigit() else host).strip("[]")


def _refuse_other_sites(request: Request) -> None:
    """A page can forge neither header. `Sec-Fetch-Site` also holds behind a proxy that changes `Host`."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site == "same-origin":
        return
    if origin is not None:
        foreign = origin.partition("://")[2].lower() != request.headers.get("host", "").lower()
    else:
        foreign = site not in (None, "none") and request.method not in SAFE_METHODS
    if foreign:
        raise HTTPException(403, "requests from another site's pages are refused; check `Origin`")


def require(request: Request, *scopes: str) -> None:
    """For a route that needs a further scope only for some requests."""
    caller: Caller | None = request.state.caller
    if caller is None:
        raise unauthorized()
    if not caller.scopes.issuperset(scopes):
        needed = " ".join(scopes)
        challenge = {"WWW-Authenticate": f'Bearer error="insufficient_scope", scope="{needed}"'}
        raise HTTPException(403, f"this needs a token with the scope `{needed}`", challenge)


async def _allow(needed: SecurityScopes, request: Request, _: Annotated[object, Depends(_BEARER)]) -> None:
    require(request, *needed.scopes)


READ = Security(_allow, scopes=[Scope.READ.value])
WRITE = Security(_allow, scopes=[Scope.WRITE.value])
RUN = Security(_allow, scopes=[Scope.RUN.value])
