"""Forms have the options that messages name, check before they run, and keep what was typed. In Chromium."""

import re

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from api.web import filters
from probes import jobs
from probes.reconstruction import Probe, list_probes
from probes.reconstruction.probe import Edit
from probes.reconstruction.stored import add_probes, edit_probes
from tests.support.browser import follow, looks, press
from tests.support.events import assistant, event, record, user
from tests.support.model import failure
from tests.support.services import eventually

POINT = "/sessions/billing/points/11"
RULES = "- {id: 금지, kind: omission, text: No., call: {arguments: migrations/}}"


def latest(wiring):
    return jobs.find(wiring, jobs.listed(wiring)[0].id)


def field(page, name):
    return page.get_by_role("form", name="Replay").locator(f"[name={name}]")


def fill_in(page, **typed):
    page.goto(POINT)
    page.get_by_text("More options").first.click()
    for name, value in typed.items():
        field(page, name).check() if value is True else field(page, name).fill(value)
    press(page, "Show the cost")


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("max_cost", "1", "so “Cap in dollars” cannot cap it; give “Max calls”"),
        ("model", "opnai/gpt", "names no provider"),
    ],
)
def test_a_form_that_cannot_run_comes_back_at_once(name, typed, message, obedient, forgetful, page, wiring):
    for _ in looks(page):
        fill_in(page, samples="17", judge=True, **{name: typed})
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(page.get_by_role("alert")).to_be_in_viewport()
        expect(field(page, name)).to_have_value(typed)
        expect(field(page, "samples")).to_have_value("17")
        expect(field(page, "judge")).to_be_checked()
        for offered in ("max_calls", "judge", "rules", "fresh"):
            expect(field(page, offered)).to_be_visible()
        assert "422" in page.complaints.pop()
    assert jobs.listed(wiring) == []


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("model", "open ai", "is not a model name"),
        ("rules", "- {id: a, kind: sometimes}", "Rules: "),
        ("alpha", "7", "“Alpha”: "),
    ],
)
def test_a_bad_field_is_named_and_kept(name, typed, message, obedient, forgetful, client):
    answer = client.post(POINT, data={"kind": "replay", name: typed})
    assert (answer.status_code, message in answer.text, typed in answer.text) == (422, True, True)


def test_a_failed_run_is_tried_again_or_changed_with_the_same_request(obedient, forgetful, page, wiring):
    obedient.script = lambda _: failure(401)
    fill_in(page, max_cost="0.25", max_calls="9", rules=RULES, fresh=True)
    press(page, "Run it")
    expect(page.get_by_text("The run ended with an error")).to_be_visible()
    failed = latest(wiring)
    assert (failed.request["max_cost"], failed.request["rules"][0]["id"]) == (0.25, "금지")
    for _ in looks(page):
        page.goto(f"/jobs/{failed.id}")
        press(page, "Try again")
        expect(page.get_by_text("What it would cost")).to_be_visible()
        assert latest(wiring).request == failed.request | {"dry_run": True}
    follow(page, "Change the options")
    expect(field(page, "max_cost")).to_have_value("0.25")
    field(page, "max_calls").fill("10")
    press(page, "Show the cost")
    page.wait_for_url("/jobs/*")
    assert latest(wiring).request == failed.request | {"dry_run": True, "max_calls": 10}


def test_a_replay_has_its_evidence_in_words_and_is_explained_against_its_own_baseline(
    obedient, without_http, forgetful, page, wiring, cli
):
    cli("replay", "billing", "--at", 11, "--arms", "before,compacted", "--samples", 40)
    page.goto(f"/jobs/{latest(wiring).id}")
    for _ in looks(page):
        expect(page.locator(".stats dd").first).to_contain_text(
            re.compile("Overwhelming.*under 1 run of a million")
        )
        expect(page.locator("main")).not_to_contain_text(re.compile(r"\de\+\d"))
    press(page, "Explain it")
    press(page, "Run it")
    for _ in looks(page):
        expect(page.get_by_role("heading", name="Compaction caused it")).to_be_visible()
        expect(page.locator(".arm", has_text="Baseline").locator("h2")).to_have_text("Before")
        expect(page.locator("main")).not_to_contain_text("too long")


def test_evidence_is_given_in_words():
    assert [filters.evidence(value) for value in (1, 5, 20, 5e16)] == [
        "None",
        "Some",
        "Strong",
        "Overwhelming",
    ]


def test_a_model_that_refuses_gives_nothing_green(model, forgetful, page, wiring, cli):
    refusal = {"content": None, "refusal": "I cannot help with that.", "finish_reason": "content_filter"}
    model.script = lambda _: refusal
    cli("replay", "billing", "--at", 11, "--samples", 4)
    page.goto(f"/jobs/{latest(wiring).id}")
    for _ in looks(page):
        expect(page.locator("#job")).to_contain_text("refus")
        expect(page.locator(".good")).to_have_count(0)


def test_what_was_not_tested_is_dashed_beside_the_verdict(model, without_http, forgetful, page, wiring, cli):
    model.script = lambda request: f"Reply {len(model.requests)}."
    cli("replay", "billing", "--at", 11, "--samples", 6)
    page.goto(f"/jobs/{latest(wiring).id}")
    for _ in looks(page):
        expect(page.locator(".verdict h2")).to_have_text("Inconclusive")
        expect(page.locator(".verdict > .icon")).to_have_css("outline-style", "dashed")
        expect(page.locator(".verdict + .grounds .badge", has_text="Not tested")).to_have_css(
            "border-style", "dashed"
        )
        expect(page.locator(".good")).to_have_count(0)


def test_runs_can_be_told_apart_and_a_report_has_its_run_s_time(obedient, forgetful, page, wiring, cli):
    page.goto("/replays")
    assert cli("replay", "billing", "--at", 11, "--samples", 6).code == 1
    obedient.script = lambda _: failure(401)
    assert cli("replay", "billing", "--at", 8, "--model", "openai/other").code == 2
    expect(page.locator("tbody tr")).to_have_count(2)
    with wiring.store.database.write() as connection:
        connection.execute(update(jobs.jobs).values(created="2025-03-01T10:00:00.000000Z"))
    page.reload()
    for _ in looks(page):
        for row in (
            "Replay of Fix the invoices after #11 · openai/scripted · 2025-03-01 10:00:00 UTC .* Fail",
            "Replay of Fix the invoices after #8 · openai/other · 2025-03-01 10:00:00 UTC .*API key.* Error",
        ):
            assert re.search(row, " ".join(page.locator("tbody").inner_text().split()))
    page.locator("tr", has_text="#11").locator(".opener").click()
    with page.expect_download() as download:
        follow(page, "Report")
    report = page.context.new_page()
    report.set_content(download.value.path().read_text(encoding="utf-8"))
    for _ in looks(report):
        expect(report.locator(".page-head p")).to_have_text("2025-03-01 10:00:00 UTC")
    report.close()


def test_a_long_curve_has_binned_dots(store, page, wiring, cli):
    rule = {"id": "no-bullets", "kind": "omission", "text": "No bullets.", "reply": "^- "}
    record(store, "s", {"type": "constraint", "data": rule}, *[user("Go on."), assistant("Done.")] * 120)
    cli("decay", "s")
    page.goto(f"/jobs/{latest(wiring).id}")
    dots = page.get_by_role("group", name="Compliance by depth").locator(".dot")
    for _ in looks(page):
        expect(dots).to_have_count(60)
        expect(dots.last).to_be_visible()
        expect(dots.last).to_have_text("no-bullets at 119 to 120: 2 of 2")


def test_probes_are_made_for_one_compaction_with_no_twins(store, page):
    orders = ("Never touch migrations/.", "Never touch vendor/.", "Never touch the lock file.")
    compaction = event("compaction", summary="Work goes on.")
    later = user("Never push to main."), compaction
    record(store, "s", user("Hello."), compaction, *map(user, orders), compaction, *later)
    page.goto("/sessions/s/compactions/2")
    press(page, "Make probes")
    for _ in looks(page):
        expect(page.get_by_role("heading", name="No probe could be made here")).to_be_visible()
        expect(page.locator("main")).not_to_contain_text("Make probes")
    page.goto("/sessions/s/compactions/6")
    press(page, "Make probes")
    for _ in looks(page):
        expect(page.get_by_label("Expected answer")).to_have_value("\n".join(orders))
    assert [probe.sources for probe in list_probes(store)] == [[3, 4, 5]]


@pytest.fixture
def queue(forgetful, store, page):
    fields = {"session": "billing", "kind": "constraint", "answer": "migrations/", "sources": [2]}
    add_probes(store, [Probe(id=f"p{number}", question=f"Q{number}", **fields) for number in range(10)])
    page.goto("/probes")
    expect(page.locator("#p0")).to_be_focused()
    return lambda: [(probe.review, probe.question) for probe in list_probes(store)]


def slowly(page):
    """Holds each save until the function that is returned lets them go."""
    held = []
    page.route("**/probes/p*", lambda route: held.append(route))

    def release():
        for route in held:
            route.continue_()
        page.unroute("**/probes/p*")

    return release


def warns_on_leaving(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_quick_reviews_on_a_slow_link_are_all_saved_with_a_warning_until_then(queue, page, store):
    for _ in looks(page):
        edit_probes(store, [f"p{number}" for number in range(10)], Edit(review="pending"))
        page.reload()
        release = slowly(page)
        page.keyboard.type("a" * 10 + "uau")
        assert warns_on_leaving(page)
        release()
        eventually(lambda: not warns_on_leaving(page))
        assert [review for review, _ in queue()] == ["accepted"] * 9 + ["pending"]


def test_a_stale_tab_and_abandoned_typing_overwrite_nothing(queue, page, store):
    for look in looks(page):
        edit_probes(store, ["p1"], Edit(review="pending"))
        page.reload()
        edit_probes(store, ["p0"], Edit(question=f"Reworded in {look}", review="pending"))
        page.keyboard.type("a")
        expect(page.locator("#p0 [role=alert]")).to_contain_text("reworded after the page was opened")
        assert "422" in page.complaints.pop()
        page.keyboard.type("jejunk")
        page.keyboard.press("Escape")
        page.keyboard.type("r")
        eventually(lambda: not warns_on_leaving(page))
        assert queue()[:2] == [("pending", f"Reworded in {look}"), ("rejected", "Q1")]


def test_an_erasure_takes_its_probes_from_an_open_queue_and_leaves_the_rest_as_they_are(
    queue, page, store, cli
):
    record(store, "a", user("Never tell the secret."))
    add_probes(store, [Probe(session="a", kind="constraint", question="Q", answer="secret", sources=[1])])
    page.reload()
    page.keyboard.type("jaehalf a wo")
    expect(page.locator("main")).to_contain_text("secret")
    assert cli("erase", "a", "--yes").code == 0
    for _ in looks(page):
        expect(page.locator("main")).not_to_contain_text("secret")
        expect(page.locator("#p0").get_by_text("Accepted")).to_be_visible()
        expect(page.locator("#p1").get_by_label("Question")).to_have_value(re.compile("half a wo"))
    assert cli("erase", "billing", "--yes").code == 0
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
    assert "404" in page.complaints.pop()
