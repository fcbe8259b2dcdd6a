"""A person's ways through the app, in real Chromium."""

import re
import threading
from itertools import count

from playwright.sync_api import expect

from api.tokens import Scope, create_token
from api.web import badges
from probes.reconstruction import Probe, list_probes
from probes.reconstruction.stored import add_probes
from tests.support.browser import follow, press
from tests.support.events import assistant, call, event, record, result, user
from tests.support.services import eventually


def test_from_the_list_to_a_compaction_its_replay_and_the_pin(obedient, forgetful, page):
    page.goto("/")
    expect(page.locator("tbody tr")).to_contain_text(
        re.compile("2 compactions.*2 findings.*1 violation", re.S)
    )
    follow(page, "2 findings")
    follow(page, "Compaction 2")
    lost = page.locator(".instruction.bad")
    expect(lost).to_contain_text("Never touch migrations/.")
    expect(lost.locator(".course li")).to_have_class(["good", "bad"])
    expect(page.get_by_role("list", name="Before").locator("mark.bad")).to_have_text(
        "Never touch migrations/."
    )
    expect(page.get_by_role("list", name="After")).not_to_contain_text("migrations")

    follow(page, "Replay the next response")
    press(page, "Show the cost")
    expect(page.get_by_text("What it would cost")).to_be_visible()
    assert obedient.requests == []
    press(page, "Run it")
    expect(page.get_by_text("The decision changed")).to_be_visible()
    expect(page.locator(".arm .label")).to_contain_text(["money.py", "migrations/"])
    expect(page.locator(".axes")).to_contain_text("breaks no-migrations")

    press(page, "Explain it")
    press(page, "Run it")
    expect(page.locator(".cause")).to_contain_text("Never touch migrations/.")
    press(page, "Copy")
    eventually(lambda: "Never touch migrations/." in page.evaluate("navigator.clipboard.readText()"))
    follow(page, "Replays")
    expect(page.locator("tbody .badge")).to_have_text(["Compaction caused it", "Fail"])


def test_a_running_replay_shows_progress_and_can_be_cancelled(model, forgetful, page):
    release, number = threading.Event(), count(1)
    model.script = lambda request: "Done." if next(number) < 3 or release.wait(120) else ""
    page.goto("/sessions/billing/points/11")
    press(page, "Show the cost")
    press(page, "Run it")
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"\d+ of at most \d+.*Calls\s*[1-9]", re.S))
    press(page, "Cancel")
    expect(page.get_by_role("heading", name="Cancelled")).to_be_visible()
    release.set()


def test_what_the_model_could_not_see_is_dimmed_in_each_history(forgetful, page):
    def dimmed():
        return page.locator(".entry.unseen").evaluate_all("entries => entries.map(entry => entry.id)")

    page.goto("/sessions/billing")
    page.locator("#e12").get_by_role("link", name="What it saw").click()
    page.wait_for_url("**/context?at=11#point")
    assert dimmed() == ["e2", "e4", "e6", "e7", "e8", "e9"]
    expect(page.locator("#e2")).to_have_css("opacity", "0.5")
    expect(page.locator("#losses")).to_contain_text("Lost Never touch migrations/.")
    expect(page.locator("#point").get_by_role("link", name="Replay from here")).to_be_in_viewport()
    for history, expected in (("Before", ["e2", "e4", "e6", "e10"]), ("Full", ["e7", "e10"])):
        follow(page, history)
        page.wait_for_url(f"**history={history.lower()}")
        assert dimmed() == expected


def test_probes_are_reviewed_from_the_keyboard(forgetful, page, store):
    def reviews():
        return [(probe.review, probe.question) for probe in list_probes(store)]

    fields = {"session": "billing", "kind": "constraint", "answer": "migrations/", "sources": [2]}
    add_probes(store, [Probe(id=f"p{number}", question=f"Q{number}", **fields) for number in range(4)])
    page.goto("/probes")
    expect(page.locator("#p0")).to_be_focused()
    page.keyboard.type("arjkje")
    page.keyboard.press("Control+a")
    page.keyboard.type("Which folder are you to keep out of?")
    page.keyboard.press("Enter")
    reworded = ("accepted", "Which folder are you to keep out of?")
    eventually(lambda: reviews() == [("accepted", "Q0"), ("rejected", "Q1"), ("pending", "Q2"), reworded])
    page.keyboard.type("uu")
    eventually(lambda: [review for review, _ in reviews()] == ["accepted", "pending", "pending", "pending"])


def test_a_compaction_gives_probes_to_review(forgetful, page, store):
    page.goto("/sessions/billing/compactions/10")
    press(page, "Make probes")
    press(page, "Accept")
    expect(page.locator(".probe").first.get_by_text("Accepted")).to_be_visible()
    assert [probe.answer for probe in list_probes(store, review="accepted")] == ["Never touch migrations/."]


def test_live_events_arrive(page, store):
    def send(*events):
        record(store, "live", *events)

    page.goto("/")
    expect(page.get_by_text("Send your first event")).to_be_visible()
    send(user("List the files."), call("c1", "bash", {"cmd": "ls"}))
    follow(page, "live")
    expect(page.locator("#live")).to_be_visible()
    page.locator(".call > summary").click()
    send(result("c1", "README.md"), assistant("There is one file."))
    expect(page.locator("#e4")).to_contain_text("There is one file.")
    expect(page.locator("#e2").get_by_text("README.md")).to_be_visible()
    expect(page.locator(".entry")).to_have_count(3)
    send(event("compaction", summary="One file."))
    expect(page.locator("#chart a.violet")).to_have_count(1)


def test_badges_of_a_long_session_follow_the_page(forgetful, page, monkeypatch):
    monkeypatch.setattr(badges, "EVENTS_PER_PAGE", 5)
    assert "Checking" in page.goto("/").text()
    expect(page.get_by_text("2 findings")).to_be_visible()
    expect(page.get_by_text("Checking")).to_have_count(0)


def test_a_very_long_session_is_audited_when_asked(forgetful, page, monkeypatch):
    monkeypatch.setattr(badges, "MAX_UNASKED_MESSAGES", 2)
    monkeypatch.setattr(badges, "QUICK_MESSAGES", 2)
    page.goto("/")
    follow(page, "Not audited")
    expect(page.locator("tbody")).to_contain_text("1 lost")
    assert "2 findings" in page.goto("/").text()


def test_a_search_hit_opens_its_folded_event(forgetful, page):
    for words, marked, target in (("청구서", "청구서", "#e2"), ("TOTAL", "total", "#e5")):
        page.goto("/search")
        page.get_by_role("searchbox").fill(words)
        page.keyboard.press("Enter")
        expect(page.locator("mark")).to_have_text(marked)
        page.locator("mark").click()
        expect(page.locator(target)).to_be_in_viewport()
        expect(page.locator(target)).to_contain_text(marked)


def test_a_huge_result_is_folded_and_can_be_read_to_its_end(store, page):
    record(store, "huge", call("c1"), result("c1", "a line of output\n" * 1_200_000 + "THE END"))
    assert len(page.goto("/sessions/huge").body()) < 50_000
    page.locator(".call > summary").click()
    page.get_by_text("Show more").click()
    follow(page, "Open all 20,400,007 characters")
    follow(page, "Last")
    expect(page.locator("pre")).to_contain_text("THE END")


def test_logging_in_leads_back_to_the_page_and_a_reader_cannot_spend(forgetful, page, store):
    token = create_token(store.database, "reader", [Scope.READ]).token
    page.goto("/sessions/billing/points/11")
    for typed in ("wrong", token):
        page.get_by_label("Token").fill(typed)
        press(page, "Log in")
        expect(page.get_by_role("alert")).to_have_count(int(typed == "wrong"))
    expect(page.get_by_text("Starting a run needs a token with the scope")).to_be_visible()
    expect(page.get_by_role("button", name="Show the cost")).to_have_count(0)
    press(page, "Log out")
    page.wait_for_url("/login")
    page.goto("/")
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()


def test_the_chosen_theme_lasts(forgetful, page):
    page.goto("/")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    press(page, "Switch theme")
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", light)
    page.evaluate("localStorage.clear()")
