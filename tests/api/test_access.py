import re

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from sqlalchemy import update

from api.http.access import COOKIE
from api.http.callers import logins
from api.paging import Page
from api.server.app import create_app
from api.tokens import Scope, create_token, revoke_token
from ledger.wiring import Wiring
from probes import jobs
from probes.replay.options import ReplayOptions
from tests.support.events import event, in_session, user

PUBLIC = re.compile(r"/(healthz|readyz|login|logout|openapi\.json|favicon\.ico|(docs|static)(/.*)?)")
EVENT = {"session": "s", "type": "other", "data": {}}
HOME = "http://127.0.0.1"


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def issue(wiring, *scopes, days=None):
    return create_token(wiring.store.database, "test", scopes, days)


def scopes_of(dependant):
    inner = (scope for each in dependant.dependencies for scope in scopes_of(each))
    return {*(dependant.own_oauth_scopes or ()), *inner}


def test_every_route_needs_its_scope(client, wiring):
    """It walks the app itself, so it covers pages and routes that the OpenAPI document leaves out."""
    everything = bearer(issue(wiring, *Scope).token)
    only = {scope: bearer(issue(wiring, scope).token) for scope in Scope}
    without = {scope: bearer(issue(wiring, *set(Scope) - {scope}).token) for scope in Scope}
    client.app.state.streams.close()  # Or a stream would never end.
    walked = {}
    for route in iter_route_contexts(client.app.routes):
        if PUBLIC.fullmatch(route.path):
            continue
        needed = scopes_of(route.dependant)
        assert needed, f"{route.path} names no scope"
        path = re.sub(r"{.*?}", "1", route.path)
        for method in route.methods:

            def status(headers, method=method, path=path):
                return client.request(method, path, headers=headers).status_code

            assert status({}) == status(bearer("tl_wrong")) == 401, (method, path)
            assert {status(without[scope]) for scope in needed} == {403}, (method, path)
            enough = only[min(needed)] if len(needed) == 1 else everything
            assert status(enough) not in (401, 403, 500), (method, path)
            starts_job = method == "POST" and route.status_code == 202
            assert "run" in needed or not starts_job, f"{path} can spend money without the run scope"
            walked[method, route.path] = needed
    assert walked["POST", "/v1/events"] == {"write"}
    assert walked["GET", "/v1/sessions/{session}/stream"] == walked["GET", "/metrics"] == {"read"}
    assert walked["POST", "/v1/jobs/{job}/cancel"] == {"run"}


def test_a_token_without_the_scope_read_learns_no_text(client, wiring):
    client.post("/v1/events", json=in_session("s", user("Hi."), event("decision", chosen="private")))
    [probe, *_] = client.post("/v1/probes", json={"session": "s"}).json()["items"]
    jobs.keep(wiring, "replay", ReplayOptions(session="s"), Page(items=["private"]))
    client.headers.update(bearer(issue(wiring, Scope.WRITE, Scope.RUN).token))
    assert "private" not in client.post(f"/v1/jobs/{jobs.listed(wiring)[0].id}/cancel").text
    assert client.patch(f"/v1/probes/{probe['id']}", json={"review": "rejected"}).status_code == 403
    assert client.post("/v1/probes", json={"session": "s"}).status_code == 403
    client.headers.update(bearer(issue(wiring, Scope.READ, Scope.WRITE).token))
    assert client.post("/v1/probes", json={"session": "s"}).status_code == 200
    assert client.post("/v1/probes", json={"session": "s", "model": "openai/m"}).status_code == 403


def app_client(**options):
    return TestClient(create_app(Wiring()), base_url=HOME, follow_redirects=False, **options)


def test_the_token_in_the_environment_has_every_scope(monkeypatch):
    monkeypatch.setenv("TURNLEDGER_TOKEN", "s3cret\n")
    client = app_client()
    assert (
        client.post("/v1/events", json=EVENT, headers={"authorization": "bearer s3cret"}).status_code == 200
    )
    assert client.get("/v1/sessions", headers=bearer("s3cret") | {"host": "ledger.test"}).status_code == 200
    refused = client.get("/v1/sessions?token=s3cret", headers={"authorization": "Bearer é".encode()})
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/docs")] == [200] * 3


def test_a_revoked_or_expired_token_stops_at_once_and_the_server_stays_closed(db_url, client, wiring, cli):
    assert client.get("/v1/sessions").status_code == 200
    token = cli("tokens", "create", "CI", "--scope", "Read, write", "--json").json
    assert client.get("/v1/sessions", headers=bearer(token["token"])).status_code == 200
    assert cli("tokens", "revoke", token["id"]).code == 0
    expired = issue(wiring, Scope.READ, days=-1)
    for headers in (bearer(token["token"]), bearer(expired.token), {}):
        assert client.get("/v1/sessions", headers=headers).status_code == 401
    assert app_client().get("/v1/sessions").status_code == 401
    listing = cli("tokens", "list").out
    assert re.search("CI +read, write +revoked.*expired", listing, re.DOTALL)
    assert cli("tokens", "revoke", "nothing").code == cli("tokens", "create", "x", "--scope", "all").code == 2


def test_no_secret_reaches_the_disk(client, wiring):
    token = issue(wiring, Scope.READ).token
    cookie = client.post("/login", data={"token": token}, follow_redirects=False).cookies[COOKIE]
    stored = b"".join(file.read_bytes() for file in wiring.folder.glob("ledger.db*") if file.is_file())
    assert b"CREATE TABLE tokens" in stored
    assert token.encode() not in stored
    assert cookie.encode() not in stored


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"origin": HOME}, 200),
        ({"host": "other.test"}, 403),
        ({"host": "localhost.other.test"}, 403),
        ({"host": "other.test", "origin": "http://other.test", "sec-fetch-site": "same-origin"}, 403),
        ({"origin": "http://other.test"}, 403),
        ({"origin": "http://other.test", "content-type": "text/plain"}, 403),
        ({"origin": f"{HOME}:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"content-type": "text/plain"}, 415),
    ],
)
def test_without_a_token_only_this_machines_own_requests_write(client, wiring, headers, status):
    assert client.post("/v1/events", json=EVENT, headers=headers).status_code == status
    assert wiring.store.session_ids() == (["s"] if status == 200 else [])


def test_another_site_can_neither_read_nor_call_a_route_that_has_no_body(client):
    assert client.get("/v1/sessions", headers={"host": "other.test"}).status_code == 403
    assert client.post("/v1/jobs/1/cancel", headers={"origin": "http://other.test"}).status_code == 403
    assert client.get("/healthz", headers={"host": "ledger.test"}).status_code == 200


def test_a_login_has_its_tokens_scopes_and_works_on_every_replica(db_url, wiring):
    token, browser = issue(wiring, Scope.READ), app_client()
    sent_away = browser.get("/metrics?a=1", headers={"accept": "text/html"})
    assert sent_away.headers["location"] == "/login?next=%2Fmetrics%3Fa%3D1"
    failed = browser.post("/login", data={"token": "wrong"})
    assert ("failed=1" in failed.headers["location"], len(browser.cookies)) == (True, 0)
    entered = browser.post("/login", data={"token": f" {token.token}\n", "next": "/metrics?a=1"})
    assert entered.headers["location"] == "/metrics?a=1"
    assert re.search("HttpOnly.*SameSite=lax", entered.headers["set-cookie"])
    replica = app_client(cookies=dict(browser.cookies))
    assert replica.get("/v1/sessions").status_code == 200
    assert replica.post("/v1/events", json=EVENT, headers={"origin": HOME}).status_code == 403


@pytest.mark.parametrize("ending", ["logout", "revocation", "age", "new owner token"])
def test_a_login_ends(wiring, monkeypatch, ending):
    monkeypatch.setenv("TURNLEDGER_TOKEN", "old")
    token, browser = issue(wiring, Scope.READ), app_client()
    browser.post("/login", data={"token": "old" if ending == "new owner token" else token.token})
    copied = dict(browser.cookies)
    assert app_client(cookies=copied).get("/v1/sessions").status_code == 200
    if ending == "logout":
        browser.post("/logout", headers={"origin": HOME})
    elif ending == "revocation":
        revoke_token(wiring.store.database, token.id)
    elif ending == "age":
        with wiring.store.database.write() as connection:
            connection.execute(update(logins).values(expires="2020"))
    else:
        monkeypatch.setenv("TURNLEDGER_TOKEN", "new")
    assert app_client(cookies=copied).get("/v1/sessions").status_code == 401


def test_the_cookie_makes_changes_only_from_our_own_pages(wiring):
    token, browser = issue(wiring, *Scope).token, app_client()
    elsewhere = {"origin": "http://other.test"}
    assert browser.post("/login", data={"token": token}, headers=elsewhere).status_code == 403
    browser.post("/login", data={"token": token})
    behind_proxy = {"origin": "https://ledger.test", "sec-fetch-site": "same-origin"}
    attempts = [{}, elsewhere, {"sec-fetch-site": "same-site"}, {"origin": HOME}, behind_proxy]
    statuses = [browser.post("/v1/events", json=EVENT, headers=headers).status_code for headers in attempts]
    assert statuses == [403, 403, 403, 200, 200]
    assert (
        "Secure" in browser.post("/login", data={"token": token}, headers=behind_proxy).headers["set-cookie"]
    )


def test_a_login_never_leads_to_another_site(wiring):
    token, browser = issue(wiring, Scope.READ).token, app_client(headers={"origin": HOME})
    for target in ("https://other.test", "//other.test", "/\\other.test", "/\t/other.test"):
        assert browser.post("/login", data={"token": token, "next": target}).headers["location"] == "/"
