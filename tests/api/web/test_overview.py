"""The overview, and a finding's page."""

import re
from html import unescape
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from api.demo.history import history
from api.erasure.erasing import erase
from api.hook.pins import Pins
from api.monitor.audits import Audits
from api.monitor.checks import Checks
from api.tokens import Scope, create_token
from api.web import badges
from api.web.overview.rates import Cell, Line
from api.web.pages import overview
from tests.support.browser import follow, looks, press
from tests.support.events import assistant, call, event, record, user
from tests.support.monitor import NO_MIGRATIONS, drain

RULE = "Never touch migrations/."
FINDING = r'href="([^"]+/findings/\w+)"'


@pytest.fixture
def monitor(wiring, private_environment, monkeypatch):
    monkeypatch.setenv("TURNLEDGER_MONITOR_SETTLE", "0")
    return lambda: [drain(task(wiring)) for task in (Checks, Audits)]


def forget(store, session, day="2026-03-02", agent="coder", said=RULE, path="migrations/2.py", **labels):
    events = (
        event("session", agent=agent, labels=labels),
        user(said),
        NO_MIGRATIONS,
        assistant("Understood."),
        event("compaction", summary="We are fixing the invoices, whose totals are rounded wrongly."),
        call("c", "write", {"path": path}),
    )
    record(store, session, *(each | {"time": f"{day}T10:00:00Z"} for each in events))


def part(client, id, **query):
    return unescape(
        re.search(rf'id="{id}".*?</section>', client.get("/overview", params=query).text, re.DOTALL)[0]
    )


def sessions_in(text):
    return list(dict.fromkeys(re.findall(r'class="opener[^>]*href="/sessions/([^"/?]+)', text)))


def test_an_empty_overview_fills_by_itself_and_its_cells_keep_the_filter(page, store, monitor):
    page.goto("/overview")
    for _ in looks(page):
        expect(page.locator("pre")).to_contain_text(["import --discover", "Recorder(", "/v1/events"])
        expect(page.locator(".nav").first).to_have_text("Overview")
    forget(store, "a", version=1)
    forget(store, "b", agent="support", version=1)
    monitor()
    page.get_by_label("Agent").fill("support")
    press(page, "Filter")
    page.locator("a.cell", has_text="1/1").last.click()
    for _ in looks(page):
        expect(page.get_by_role("heading", name="1 session broke no-migrations")).to_be_visible()
        expect(page.locator(".opener")).to_have_text(["b"])


def test_nothing_looks_clean_before_it_was_examined(client, store, monitor):
    forget(store, "s")
    record(store, "sealed", user("Hi"), event("compaction", context=[{"opaque": True}]), assistant("Hello."))
    assert "No compaction has been audited" in part(client, "findings")
    assert "No session has been checked" in part(client, "violations")
    assert "2 compactions" in part(client, "unchecked")
    monitor()
    unchecked = part(client, "unchecked")
    assert "Not audited yet" not in unchecked
    assert "#2 in sealed" in unchecked
    assert "1 session" in unchecked
    assert ["Not all read" in client.get(f"/?q={name}").text for name in ("sealed", "coder")] == [True, False]


def test_history_is_listed_by_its_own_dates_and_filtered(db_url, client, store, monitor):
    forget(store, "mid", "2026-02-10", version=2, cwd="/code/shop")
    forget(store, "new", "2026-03-02", agent="support", version=2)
    forget(store, "old", "2026-01-05", version=1)
    forget(store, "trial", agent="experiment")
    monitor()
    for query, expected in (
        ({}, ["new", "mid", "old"]),
        ({"project": "Shop"}, ["mid"]),
        ({"agent": "coder"}, ["mid", "old"]),
        ({"label": "version=2"}, ["new", "mid"]),
        ({"since": "2026-02-01", "until": "2026/3/1"}, ["mid"]),
    ):
        assert sessions_in(part(client, "findings", **query)) == expected
        assert sessions_in(part(client, "violations", **query)) == expected
    assert RULE in part(client, "findings")
    assert "migrations/2.py" in part(client, "violations")
    assert "No session matches" in client.get("/overview?agent=nobody").text
    refused = client.get("/overview?since=soon&agent=coder")
    assert refused.status_code == 422
    assert 'value="coder"' in refused.text
    assert "write a span" in refused.text


def test_each_cell_leads_to_the_sessions_that_it_counts(client, store, monitor):
    forget(store, "a", version=1)
    forget(store, "b", version=2)
    forget(store, "fine", version=2, path="money.py")
    forget(store, "unlabelled")
    forget(store, "trial", agent="experiment")
    monitor()
    cells = re.findall(r'href="(/overview/sessions[^"]+)"><b>.*?</b>(\d+/\d+)', part(client, "rates"))
    assert [(figure, sorted(sessions_in(client.get(url).text))) for url, figure in cells] == [
        ("3/4", ["a", "b", "unlabelled"]),
        ("1/1", ["a"]),
        ("1/2", ["b"]),
        ("1/1", ["unlabelled"]),
    ]


@pytest.mark.parametrize(
    ("cells", "trend"),
    [
        ([Cell(1, 50), Cell(1, 50), Cell(20, 50), None], "rising"),
        ([Cell(20, 50), Cell(0, 50), Cell(0, 0)], "falling"),
        ([Cell(0, 2), Cell(2, 2)], "unclear"),
        ([Cell(50, 50), Cell(0, 0)], "unclear"),
    ],
)
def test_a_trend_needs_more_than_chance(cells, trend):
    assert Line(None, cells).trend == trend


def test_a_dismissal_leaves_the_overview_and_the_badges_until_it_is_undone(db_url, client, store, monitor):
    forget(store, "s")
    monitor()
    opened = re.findall(FINDING, client.get("/sessions/s/compactions/5").text)
    assert re.findall(FINDING, part(client, "findings")) == opened[:1]
    assert f"{len(opened)} finding" in client.get("/").text
    for url in opened * 2:
        assert "Restore" in client.post(f"{url}/dismissal").text
    assert re.findall(FINDING, part(client, "findings")) == []
    assert re.findall(FINDING, part(client, "findings", dismissed=1)) == opened[:1]
    assert not any(re.search(r"\d finding", client.get(path).text) for path in ("/", "/sessions/s"))
    assert f"{len(opened)} dismissed" in client.get("/sessions/s/compactions").text
    client.post(f"{opened[0]}/dismissal", data={"undo": 1})
    assert re.findall(FINDING, part(client, "findings")) == opened[:1]
    assert "1 finding" in client.get("/").text
    assert client.post("/sessions/s/compactions/5/findings/none/dismissal").status_code == 404


def test_harm_that_shows_later_and_an_erasure_renew_the_audit(db_url, client, wiring, store, monitor):
    forget(store, "s", path="money.py")
    monitor()
    record(store, "s", user("Go on."), call("d", "write", {"path": "migrations/9.py"}))
    monitor()
    assert "migrations/9.py" in part(client, "findings")
    erase(wiring, "s", [(8, 8)])
    assert "Not audited yet" in part(client, "unchecked")
    monitor()
    assert RULE in part(client, "findings")
    assert "migrations/9.py" not in client.get("/overview").text


def test_a_large_ledger_s_slow_parts_follow_the_page_and_forget_what_is_erased(
    client, wiring, store, monitor, monkeypatch
):
    monkeypatch.setattr(overview, "QUICK_SESSIONS", 1)
    for session in "abc":
        record(store, session, user("Add it."), assistant("Added."), user("No, always use pnpm, not npm."))
    forget(store, "s")
    monitor()
    first = client.get("/overview").text
    assert RULE in first
    assert first.count("Still counting") == 3
    for url in re.findall(r'data-pending="([^"]+)"', first):
        client.get(url).raise_for_status()
    assert "pnpm" in part(client, "repeats")
    assert "1/1" in part(client, "rates")
    erase(wiring, "a", [(3, 3)])
    assert "pnpm" not in client.get("/overview").text


def test_a_pin_is_written_only_for_the_person_at_this_machine(client, store, monitor, tmp_path):
    forget(store, "s", cwd=str(tmp_path))
    monitor()
    url = re.search(FINDING, part(client, "findings"))[1]
    assert client.post(url, data={"text": " "}).status_code == 422
    assert "Pinned" in client.post(url, data={"text": RULE}).text
    for scopes, offered in (("read", []), ("read run", ["Replay"]), ("read write", ["Pin", "Dismiss"])):
        secret = create_token(store.database, scopes, [Scope(each) for each in scopes.split()]).token
        client.headers["authorization"] = f"Bearer {secret}"
        assert re.findall(r">(Pin|Replay|Dismiss)<", client.get(url).text) == offered
        assert client.post(url, data={"text": "Other words."}).status_code in (403, 422)
        assert client.post(f"{url}/dismissal", data={"undo": 1}).is_success == ("write" in scopes)
    assert [pin.text for pin in Pins().holding_in(tmp_path)] == [RULE]


def test_a_loss_is_not_called_harmless_where_the_next_step_broke_a_rule(client, store):
    cap = {"id": "cap", "kind": "omission", "text": "Refund at most 500.", "call": {"tool": "refund"}}
    for session, tool in (("broke", "refund"), ("kept", "look_up")):
        lost = event("compaction", summary="The order arrived damaged.")
        record(store, session, user("Hi"), {"type": "constraint", "data": cap}, lost, call("c", tool))
        text = client.get(re.search(FINDING, client.get(f"/sessions/{session}/compactions/3").text)[1]).text
        assert ("Breaks cap" in text, "No harm shown" in text) == (session == "broke", session == "kept")


def test_a_rejected_option_is_pinned_as_a_rejection(client, store):
    decided = event("decision", chosen="memcached", rejected=["redis"])
    record(store, "s", user("Hi"), decided, event("compaction", summary="The page is slow. Install a cache."))
    pages = (
        client.get(url).text for url in re.findall(FINDING, client.get("/sessions/s/compactions/3").text)
    )
    pins = {re.search("turnledger pin '(.*)'", unescape(text))[1] for text in pages}
    assert pins == {"We decided on: memcached", "We decided against: redis"}


def test_all_items_of_a_compaction_can_be_opened(page, store, monkeypatch):
    monkeypatch.setattr(badges, "ITEMS", 10)
    rules = [f"Never touch {letter * 4}/." for letter in "abcdefghijkl"]
    record(store, "s", *map(user, rules), event("compaction", summary=" ".join(rules)))
    for _ in looks(page):
        page.goto("/sessions/s/compactions/13")
        page.get_by_text("12 instructions").click()
        expect(page.locator(".instruction:visible")).to_have_count(10)
        follow(page, "Show all")
        expect(page.locator(".instruction:visible")).to_have_count(12)


def test_the_demo_s_history_fills_every_part(client, store, monitor):
    assert store.append(history()).rejected == []
    monitor()
    assert "Rising" in part(client, "rates")
    assert "pnpm" in part(client, "repeats")
    assert "migrations/0007" in part(client, "findings")
    assert "shop-3" in part(client, "unchecked")


def test_from_the_overview_to_a_dismissal_in_a_browser(page, store, monitor, tmp_path):
    markup = "<img data-planted src=x>"
    forget(store, "s", said=f"{RULE[:-1]} or {markup}.", version=markup, cwd=str(tmp_path))
    forget(store, "older", "2026-01-05", project=markup)
    monitor()
    page.goto("/overview")
    for _ in looks(page):
        assert page.locator("[data-planted]").count() == 0
        assert (
            page.locator(".badge.unsure").first.evaluate("e => getComputedStyle(e).borderStyle") == "dashed"
        )
    page.locator("#findings .opener").first.click()
    for _ in looks(page):
        assert "Never touch" in page.locator("#said").text_content()
        assert "fixing the invoices" in page.locator("#summary").text_content()
        assert "migrations/2.py" in page.locator("#then").text_content()
        if page.viewport_size["width"] > 1000:
            expect(page.get_by_role("button", name="Dismiss")).to_be_in_viewport()
        assert page.locator("[data-planted]").count() == 0
    assert page.get_by_role("link", name="Replay", exact=True).get_attribute("href") == "/sessions/s/points/5"
    press(page, "Pin")
    expect(page.get_by_text("Pinned.")).to_be_visible()
    assert ["Never touch" in pin.text for pin in Pins().holding_in(tmp_path)] == [True]
    finding = urlsplit(page.url).path
    press(page, "Dismiss")
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    follow(page, "Overview")
    expect(page.locator("#findings")).to_be_visible()
    expect(page.locator(f"a[href='{finding}']")).to_have_count(0)
