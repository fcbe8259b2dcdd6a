"""Finding a session and reading it, in real Chromium at each width and theme."""

import json
import re
import unicodedata

from playwright.sync_api import expect

from api.monitor.audits import Audits
from api.monitor.checks import Checks
from api.tokens import Scope, create_token
from api.web import urls
from probes import jobs
from tests.support.browser import log_in, looks
from tests.support.events import assistant, call, event, record, result, user

UUID = "0b5f6c1e-7a52-4d0c-9d55-3f1c2a9e8b47"
FILLER = "Nothing of note is on this line.\n" * 400
# The text is what is painted at its own place: neither folded away nor under something else.
ON_SCREEN = """element => {
  const {left, top, height} = element.getClientRects()[0] ?? {};
  return height && document.elementFromPoint(left + 2, top + height / 2) === element;
}"""


def test_a_session_opens_at_its_end_with_marks_and_links(store, page):
    january = [
        event("session", forked_from={"session": "never-imported", "at": 1}),
        *[user("Go on.")] * 30,
        user("First try.", "try") | {"producer": "p", "n": 1},
        assistant("No good.", "bad") | {"producer": "p", "n": 4},
        event("edit", targets=["bad", "unknown"]),
        event("rewind", to="try"),
        event("decision", chosen="Try again.", because=["bad"]),
    ]
    record(store, "s", *(each | {"time": "2026-01-05T10:00:00Z"} for each in january))
    for _ in looks(page):
        page.goto("/sessions/s")
        expect(page.locator("#e36 dd").get_by_role("link", name="#33")).to_be_in_viewport()
        expect(page.locator("#live")).to_have_count(0)
        expect(page.locator(".gap:has(+ #e33)")).to_have_text("2 events never arrived here")
        expect(page.locator("#e34 summary")).to_contain_text("hides #33, an event that is not recorded")
        expect(page.locator("#origins")).to_contain_text("never-imported, which is not in this ledger")
        expect(page.get_by_role("link", name="Forked from")).to_have_count(0)
    page.locator("#e35 summary").get_by_role("link", name="#32").click()
    expect(page.locator("#e32:target")).to_be_in_viewport()


def test_a_call_links_to_its_result_on_a_later_page(store, page):
    calls = [call("slow"), call("lost"), call("reused")]
    record(
        store, "s", *calls, *[user("lost")] * 150, call("reused"), result("reused"), result("slow", "Late.")
    )
    page.goto("/sessions/s?first=1")
    for _ in looks(page):
        expect(page.locator(".call .badge")).to_have_text(["Result at #156", "No result", "No result"])
    page.get_by_role("link", name="Result at").click()
    for _ in looks(page):
        expect(page.locator("#e156").get_by_text("Late.").last).to_be_visible()


def test_an_event_shows_all_its_reasoning_and_a_written_file_as_text(store, page):
    file = 'print("청구서")\n' * 500
    parts = [{"type": "reasoning", "text": FILLER + "So that is why."}, {"type": "text", "text": "Done."}]
    as_text = json.dumps({"path": "a.py", "content": file})
    record(
        store,
        "s",
        assistant(parts),
        call("a", "write", as_text),
        call("b", "edit", {"edits": [{"new": file}]}),
    )
    page.goto("/sessions/s")
    page.get_by_text("Reasoning").click()
    page.locator(".thought").get_by_text("Show more").click()
    page.get_by_role("link", name="Open all").click()
    for _ in looks(page):
        expect(page.locator("pre")).to_contain_text(["So that is why.", "Done."])
    for seq in (2, 3):
        page.goto(urls.event_details("s", seq))
        for _ in looks(page):
            assert file in page.locator("pre").last.text_content()


def test_a_session_has_one_name_everywhere_and_its_own_date(store, page):
    opening = "Why does the invoice total drift by one cent " + "again and " * 20
    record(store, UUID, user(opening) | {"time": "2026-02-01T10:00:00Z"})
    record(store, "older", user("Hello there.") | {"time": "2026-01-01T10:00:00Z"})
    page.goto("/")
    for _ in looks(page):
        expect(page.locator("tbody time")).to_have_text(["2026-02-01", "2026-01-01"])
        expect(page.locator("tbody time").first).to_be_visible()
    name = page.locator(".opener").first.inner_text()
    for typed, shown in (("“Hello there.”", "older"), (name, name)):
        page.goto(urls.with_query("/", q=typed))
        for _ in looks(page):
            expect(page.locator(".opener")).to_have_text([shown])
    for url, heading in (("/search?q=drift", "h2"), (urls.session(UUID), "h1")):
        page.goto(url)
        for _ in looks(page):
            expect(page.locator(heading)).to_contain_text("Why does the invoice total drift")


def test_a_hit_is_unfolded_and_marked_wherever_it_is(store, page):
    korean = unicodedata.normalize("NFD", "청구서")
    record(
        store,
        "s",
        user(f"{FILLER[:2000]} Folded  phrase {FILLER}"),
        assistant([{"type": "reasoning", "text": f"{FILLER} thinking {FILLER}"}]),
        call("c", "write", {"path": "a.py", "edits": [{"new": f"{FILLER} argument"}]}),
        result("c", f"{FILLER * 3} outcome {FILLER}"),
        event("config", tools=[{"name": "run", "description": "described"}]),
        user(korean),
        *[user("Go on.")] * 20,
    )
    hits = [
        ('"folded phrase"', "Folded phrase"),
        ("thinking", "thinking"),
        ("argument", "argument"),
        ("line OUTCOME", "outcome"),
        ("described", "described"),
        ("청구서", "청구서"),
    ]
    page.goto("/search?q=outcome")
    expect(page.locator(".hit")).to_have_attribute("href", urls.event("s", 4, "outcome"))
    for _ in looks(page):
        for seq, (query, marked) in enumerate(hits, 1):
            page.goto(urls.event("s", seq, query))
            mark = page.locator("#entries mark", has_text=marked)
            page.wait_for_function(ON_SCREEN, arg=mark.element_handle())


def test_a_bad_search_gives_the_form_again(forgetful, page):
    page.goto(urls.with_query("/search", q='""'))
    for _ in looks(page):
        expect(page.get_by_role("alert")).to_have_text("Give at least one word to search for.")
        expect(page.get_by_role("searchbox")).to_have_value('""')
    assert "422" in page.complaints.pop()


def test_an_alert_has_enough_to_act_on(forgetful, wiring, page):
    record(wiring.store, "other", user("Hi."), event("compaction", summary=""), assistant("Hi."))
    for task in (Checks, Audits):
        task(wiring).step()
    page.goto("/alerts")
    violation = page.locator(".alert", has_text="broke rule")
    for _ in looks(page):
        expect(violation).to_contain_text(re.compile("migrations/2.py.*Fix the invoices.*billing", re.S))
        assert violation.locator(".opener").evaluate("link => link.scrollWidth <= link.clientWidth")
    violation.get_by_role("link", name="Fix the invoices").click()
    page.get_by_role("link", name="Compactions").click()
    expect(page.locator(".alert")).to_have_count(2)
    page.locator(".alert", has=page.get_by_text("Loss", exact=True)).locator(".opener").click()
    for _ in looks(page):
        expect(page.locator("main")).to_contain_text("Never touch migrations/.")
        expect(page.locator("main")).not_to_contain_text(re.compile("possibly lost", re.I))


def test_a_login_leads_to_the_page_and_offers_a_reader_nothing_forbidden(
    obedient, without_http, forgetful, store, wiring, page, cli
):
    cli("replay", "billing", "--at", 11, "--samples", 6)
    cli("probes", "generate", "billing")
    [job] = [each for each in jobs.listed(wiring) if each.kind == "replay"]
    record(store, "a%41?#", user("Odd id."))
    writer, reader = (
        create_token(store.database, scope, [scope]).token for scope in (Scope.WRITE, Scope.READ)
    )
    page.goto(urls.session("a%41?#", seq=1))
    log_in(page, writer)
    for _ in looks(page):
        expect(page.get_by_role("alert")).to_contain_text("That token cannot read")
    log_in(page, reader)
    for _ in looks(page):
        expect(page.locator("#e1")).to_contain_text("Odd id.")
    page.goto("/sessions/billing/compactions/10")
    finding = page.get_by_role("link", name="Open", exact=True).first.get_attribute("href")
    about = ("", "/context?at=11", "/compactions", "/compactions/10", "/events/2", "/points/11", "/jobs")
    paths = ["/", "/overview", "/alerts", "/search?q=invoice", "/probes", f"/jobs/{job.id}", finding]
    for path in (*paths, *(f"/sessions/billing{each}" for each in about)):
        page.goto(path)
        for _ in looks(page):
            expect(page.locator("main form[method=post] button, a[href*='/points/']")).to_have_count(0)
