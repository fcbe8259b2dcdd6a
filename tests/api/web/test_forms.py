"""Forms have the options that messages name, check before they run, and keep what was typed."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from api.server.jobs import run_next
from api.web import charts, filters
from probes import jobs
from probes.reconstruction import Probe, list_probes
from probes.reconstruction.probe import Edit
from probes.reconstruction.stored import add_probes, edit_probes
from tests.support.events import event, record, user
from tests.support.model import failure
from tests.support.services import eventually

POINT = "/sessions/billing/points/11"
RULES = "- {id: 금지, kind: omission, text: No., call: {arguments: migrations/}}"


def finish(wiring):
    while run_next(wiring):
        pass
    return jobs.find(wiring, jobs.listed(wiring)[0].id)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"max_cost": "1"}, "so “Cap in dollars” cannot cap it; give “Max calls”"),
        ({"model": "open ai"}, "is not a model name"),
        ({"model": "opnai/gpt"}, "names no provider"),
        ({"rules": "- {id: a, kind: sometimes}"}, "Rules: "),
        ({"alpha": "7"}, "“Alpha”: "),
    ],
)
def test_a_form_that_cannot_run_comes_back_at_once(typed, message, obedient, forgetful, client, wiring):
    answer = client.post(POINT, data={"kind": "replay", "samples": "17", "judge": "true", **typed})
    assert (answer.status_code, jobs.listed(wiring)) == (422, [])
    for kept in (message, 'name="samples" value="17"', 'name="judge" value="true" checked', *typed.values()):
        assert kept in answer.text


def test_a_failed_run_is_tried_again_or_changed_with_the_same_request(obedient, forgetful, client, wiring):
    obedient.script = lambda _: failure(401)
    typed = {"kind": "replay", "max_cost": "0.25", "max_calls": "9", "rules": RULES, "fresh": "true"}
    client.post(POINT, data=typed)
    client.post(f"/jobs/{finish(wiring).id}/run")
    failed = finish(wiring)
    assert (failed.state, failed.request["rules"][0]["id"]) == ("failed", "금지")
    client.post(f"/jobs/{failed.id}/again")
    assert finish(wiring).request == failed.request | {"dry_run": True}
    form = client.get(POINT, params={"job": failed.id}).text
    assert 'name="max_cost" value="0.25"' in form
    rules = re.search(r'name="rules"[^>]*>([^<]+)', form)[1]
    client.post(POINT, params={"job": failed.id}, data=typed | {"rules": rules})
    assert finish(wiring).request == failed.request | {"dry_run": True}


def test_a_replay_is_explained_against_its_own_baseline(
    obedient, without_http, forgetful, client, wiring, cli
):
    cli("replay", "billing", "--at", 11, "--arms", "before,compacted", "--samples", 6)
    client.post(f"/jobs/{jobs.listed(wiring)[0].id}/explain")
    client.post(f"/jobs/{finish(wiring).id}/run")
    result = finish(wiring).result
    assert (result["baseline"], result["finding"]) == ("before", "compaction")
    assert not any("too long" in note for note in result["notes"])


def test_runs_can_be_told_apart_and_an_error_has_a_row(obedient, forgetful, client, wiring, cli):
    assert cli("replay", "billing", "--at", 11, "--samples", 6).code == 1
    obedient.script = lambda _: failure(401)
    assert cli("replay", "billing", "--at", 8, "--model", "openai/other").code == 2
    with wiring.store.database.write() as connection:
        connection.execute(update(jobs.jobs).values(created="2025-03-01T10:00:00.000000Z"))
    listed, when = client.get("/replays").text, filters.moment("2025-03-01T10:00:00.000000Z")
    for words in (
        "Replay of Fix the invoices",
        f"after #11 · openai/scripted · {when}",
        "#8 · openai/other",
        "API key",
    ):
        assert words in listed
    assert when in client.get(f"/jobs/{jobs.listed(wiring)[1].id}/report").text


def test_evidence_is_given_in_words():
    assert [filters.evidence(value) for value in (1, 5, 20, 5e16)] == [
        "None",
        "Some",
        "Strong",
        "Overwhelming",
    ]
    assert "e+" not in filters.chance_of(5e16)


def test_a_long_curve_has_binned_dots():
    curve = [SimpleNamespace(depth=depth, passed=1, n=2, interval=(0, 1)) for depth in range(1, 251)]
    dots = charts.dots(curve, "depth")
    assert (len(dots), dots[0][:4], sum(dot.n for dot in dots)) == (84, (1, 3, 3, 6), 500)


def test_probes_are_made_for_one_compaction_with_no_twins(store, client):
    orders = ("Never touch migrations/.", "Never touch vendor/.", "Never touch the lock file.")
    compaction = event("compaction", summary="Work goes on.")
    record(
        store,
        "s",
        user("Hello."),
        compaction,
        *map(user, orders),
        compaction,
        user("Never push to main."),
        compaction,
    )
    assert "No probe could be made here" in client.post("/sessions/s/probes?at=2").text
    client.post("/sessions/s/probes?at=6")
    assert [(probe.answer, probe.sources) for probe in list_probes(store)] == [("\n".join(orders), [3, 4, 5])]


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


def test_quick_reviews_on_a_slow_link_are_all_saved_with_a_warning_until_then(queue, page):
    release = slowly(page)
    page.keyboard.type("a" * 10 + "uau")
    assert warns_on_leaving(page)
    release()
    eventually(lambda: not warns_on_leaving(page))
    assert [review for review, _ in queue()] == ["accepted"] * 9 + ["pending"]


def test_a_stale_tab_and_abandoned_typing_overwrite_nothing(queue, page, store):
    edit_probes(store, ["p0"], Edit(question="Reworded elsewhere", review="pending"))
    page.keyboard.type("a")
    expect(page.locator("#p0 [role=alert]")).to_contain_text("reworded after the page was opened")
    assert "422" in page.complaints.pop()
    page.keyboard.type("jejunk")
    page.keyboard.press("Escape")
    page.keyboard.type("r")
    eventually(lambda: queue()[:2] == [("pending", "Reworded elsewhere"), ("rejected", "Q1")])
    eventually(lambda: not warns_on_leaving(page))
