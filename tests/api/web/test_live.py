"""An open page is up to date, or says that it is not. In real Chromium."""

import re
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from api.monitor.alerts import AlertContent, NewAlert, add_alerts
from api.monitor.audits import Audits
from api.monitor.checks import Checks
from api.tokens import Scope, create_token, revoke_token
from api.web import stalls
from ledger import Recorder
from probes import jobs
from probes.replay.options import ReplayOptions
from tests.support.browser import LOOKS, drawn_seqs, fits, log_in, looks, press, take_look, watched_page
from tests.support.events import assistant, call, record, result, user
from tests.support.model import failure
from tests.support.monitor import drain
from tests.support.nats import Nats
from tests.support.nginx import nginx
from tests.support.server import Server


def turns(count):
    for number in range(count):
        yield from (user("Go on."), call(f"c{number}"), result(f"c{number}"), assistant("Done."))


def test_a_timeline_resumes_after_a_restart_behind_nginx(store, browser, tmp_path):
    record(store, "s", *turns(10), call("slow"))
    with Server() as server, nginx(tmp_path, server) as url, ExitStack() as stack:
        # A tab for each look, so that one restart serves them all.
        pages, places = [stack.enter_context(watched_page(browser, url)) for _ in LOOKS], {}
        for page, look in zip(pages, LOOKS, strict=True):
            take_look(page, look)
            page.goto("/sessions/s?seq=17")
            expect(page.locator("#live")).to_be_visible()
            page.locator("#e18 summary").click()
            places[page] = page.locator("#e18").bounding_box()
        server.kill()
        for page in pages:
            expect(page.get_by_text("Out of touch")).to_be_in_viewport()
            expect(page.locator("#live")).to_be_hidden()
        record(store, "s", *turns(60), result("slow", "At last."))
        server.start()
        for page in pages:
            expect(page.locator("#e41")).to_contain_text("At last.")
            assert drawn_seqs(page) == [*range(1, 42), 282, *range(42, 282)]
            assert page.locator("#e18").bounding_box() == pytest.approx(places[page], abs=1)
            expect(page.locator("#e19")).to_be_visible()
            expect(page.get_by_text("Out of touch")).to_be_hidden()
            press(page, "New events below")
            expect(page.locator("#e281")).to_be_in_viewport()
            assert fits(page)
            assert page.complaints
            page.complaints[:] = [each for each in page.complaints if "502" not in each]


def test_two_replicas_show_events_from_nats_until_the_token_is_revoked(
    postgres, open_store, browser, tmp_path
):
    db = postgres.new_database()
    with open_store(db) as store, Nats(tmp_path / "nats") as nats:
        first, second = (create_token(store.database, name, [Scope.READ]) for name in ("first", "second"))
        with (
            Server(db=db, nats=nats.url) as one,
            Server(db=db, nats=nats.url) as other,
            nginx(tmp_path, one, other) as url,
            watched_page(browser, url) as page,
            Recorder(nats.url, session="s") as log,
        ):
            page.goto("/")
            log_in(page, first.token)
            log.message("user", "Begin.")
            page.get_by_role("link", name="s", exact=True).click()
            for seq in (2, 3):
                log.message("assistant", f"Reply {seq}.")
                expect(page.locator(f"#e{seq}")).to_contain_text(f"Reply {seq}.")

            revoke_token(store.database, first.id)
            for _ in looks(page):
                expect(page.get_by_text("You are signed out")).to_be_in_viewport()
            log.message("assistant", "Reply 4.")
            log.flush()
            for server in (one, other):
                assert page.request.get(f"{server.url}/sessions/s").status == 401
            assert drawn_seqs(page) == [1, 2, 3]

            page.get_by_role("link", name="Log in again").click()
            log_in(page, second.token)
            expect(page.locator("#e4")).to_be_visible()
            one.kill()
            log.message("assistant", "Reply 5.")
            expect(page.locator("#e5")).to_be_visible()
            for _ in looks(page):
                assert drawn_seqs(page) == [1, 2, 3, 4, 5]
            page.complaints[:] = [each for each in page.complaints if "Failed to load" not in each]


def test_the_end_is_followed_and_what_is_open_stays_open(store, page):
    record(store, "s", *turns(10), call("a"), call("b", arguments={"text": "a line\n" * 30}))
    page.goto("/sessions/s")
    expect(page.locator("#e42")).to_be_in_viewport()
    page.locator("#e42 .call > summary").click()
    page.get_by_text("Show more").click()
    record(store, "s", result("a", "a line\n" * 30))
    expect(page.locator("#e43")).to_be_attached()
    for _ in looks(page):
        expect(page.locator("#e42").get_by_text("Show less")).to_be_visible()
        expect(page.locator("#e43")).to_be_hidden()
    page.locator("#e42").evaluate("call => call.scrollIntoView({block: 'end'})")
    record(store, "s", result("b"), *turns(5))
    expect(page.locator("#e64")).to_be_in_viewport()


def test_erased_text_leaves_open_pages_and_a_form_that_came_back(
    obedient, forgetful, wiring, page, cli, monkeypatch
):
    monkeypatch.setenv("TURNLEDGER_MONITOR_SETTLE", "0")
    record(wiring.store, "billing", *turns(1))
    for task in (Checks, Audits):
        drain(task(wiring))
    cli("replay", "billing", "--at", 11, "--samples", 2)
    page.goto("/overview")
    finding = page.locator("#findings .opener").first.get_attribute("href")
    paths = ["/", "/search?q=touch", "/overview", f"/jobs/{jobs.listed(wiring)[0].id}", finding]
    paths += ["/sessions/billing/events/2", "/sessions/billing/points/11"]
    page.goto("/sessions/billing")
    # The text is then so far back that no update would send it again.
    record(wiring.store, "billing", *turns(30))
    expect(page.locator("#e138")).to_be_attached()
    with ExitStack() as stack:
        tabs = [page, *(stack.enter_context(page.context.new_page()) for _ in paths)]
        for tab, path in zip(tabs[1:], paths, strict=True):
            tab.goto(path)
            expect(tab.locator("main")).to_contain_text("Fix the invoices")
        tabs[-1].locator("[name=model]").first.fill("mistyped/model")
        press(tabs[-1], "Show the cost")
        expect(tabs[-1].get_by_role("alert")).to_be_visible()

        assert cli("erase", "billing", "--yes").code == 0
        for tab in tabs:
            expect(tab.locator("html")).not_to_contain_text(re.compile(r"migrations|invoices"))
        expect(tabs[-1].get_by_role("alert")).to_have_count(0)
        for tab in tabs[:2]:
            for _ in looks(tab):
                expect(tab.locator("html")).not_to_contain_text(
                    re.compile("migrations|invoices|finding|violation|Checking")
                )


def test_lists_show_what_arrives_and_keep_what_is_typed(forgetful, store, page):
    page.goto("/")
    page.get_by_role("searchbox").fill("half a wo")
    record(store, "newer", user("Hello."))
    for _ in looks(page):
        expect(page.locator(".opener")).to_have_text(["newer", "Fix the invoices"])
        expect(page.get_by_role("searchbox")).to_have_value("half a wo")
        expect(page.get_by_role("searchbox")).to_be_focused()
    page.goto("/alerts")
    found = AlertContent(kind="violation", session="billing", seq=12, message="A rule was broken.")
    with store.database.write() as connection:
        add_alerts(store, connection, [NewAlert(found, (12,))], ())
    for _ in looks(page):
        expect(page.get_by_text("A rule was broken.")).to_be_visible()


def test_a_job_says_whether_the_model_the_server_or_the_login_stopped(
    model, forgetful, wiring, page, monkeypatch
):
    monkeypatch.setattr(stalls, "PATIENCE_SECONDS", 0)
    release = threading.Event()
    model.script = lambda request: release.wait(600) and failure(401, "Incorrect API key provided")
    database = wiring.store.database
    token = create_token(database, "mine", list(Scope))
    page.goto(f"/jobs/{jobs.submit(wiring, 'replay', ReplayOptions(session='billing', at=11)).id}")
    log_in(page, token.token)
    try:
        for _ in looks(page):
            expect(page.get_by_role("status")).to_contain_text("The model has given no answer for")
        page.context.set_offline(True)
        for _ in looks(page):
            expect(page.get_by_text("Out of touch")).to_be_in_viewport()
        revoke_token(database, token.id)
    finally:
        page.context.set_offline(False)
        release.set()
    for _ in looks(page):
        expect(page.get_by_text("You are signed out")).to_be_in_viewport()
    page.get_by_role("link", name="Log in again").click()
    log_in(page, create_token(database, "next", list(Scope)).token)
    for _ in looks(page):
        expect(page.locator("#job")).to_contain_text("Incorrect API key provided")
    page.complaints[:] = [each for each in page.complaints if "DISCONNECTED" not in each]


def test_a_job_whose_server_died_says_so(model, forgetful, wiring, client):
    job = jobs.submit(wiring, "replay", ReplayOptions(session="billing", at=11))
    assert "notice" not in client.get(f"/jobs/{job.id}").text.partition("</main>")[0]
    for values, words in (
        ({"updated": "2020-01-01T00:00:00Z"}, "No server has been free"),
        ({"state": "running", "lease": "2020"}, "The server that ran this has stopped"),
    ):
        with wiring.store.database.write() as connection:
            connection.execute(update(jobs.jobs).values(values))
        assert words in client.get(f"/jobs/{job.id}").text
