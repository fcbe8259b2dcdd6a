"""What the pages hold, without a browser."""

import re
from html import unescape
from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from api.monitor.alerts import AlertContent, NewAlert, add_alerts
from api.paging import Page
from api.server.jobs import run_next
from api.web import badges, timeline, urls
from api.web.pages import sessions
from api.web.sizes import MAX_EVENTS, context_sizes
from api.web.templating import STATIC
from api.web.timeline import read_window
from ledger.context import HISTORIES
from probes import jobs
from probes.analysis import analyses
from probes.replay.options import ReplayOptions
from tests.support.events import assistant, call, event, record, result, user
from tests.support.services import need_shared

HTML = {"accept": "text/html"}


def listed(client, **query):
    return re.findall(r'class="opener[^>]*href="/sessions/([^"]+)"', client.get("/", params=query).text)


def test_the_list_is_filtered_and_paged_with_the_latest_first(db_url, client, store, monkeypatch):
    record(store, "a", event("session", title="청구서 Fix", labels={"team": "Billing"}))
    record(store, "b", user("hi"), event("compaction", summary="Said hi."))
    record(store, "c", user("hi") | {"producer": "p", "n": 3})
    record(store, "trial", event("session", agent="experiment"))
    assert listed(client) == ["c", "b", "a"]
    assert listed(client, q="billing 청구서") == ["a"]
    assert [listed(client, only=only) for only in ("compacted", "gaps", "trials")] == [
        ["b"],
        ["c"],
        ["trial"],
    ]
    assert "2 gaps" in client.get("/").text
    monkeypatch.setattr(sessions, "PAGE", 2)
    older = unescape(re.search(r'href="([^"]*)">Older', client.get("/").text)[1])
    assert re.findall(r'opener[^>]*"/sessions/(\w+)', client.get(older).text) == ["a"]


def test_subagents_and_forks_link_both_ways(db_url, client, store):
    record(store, "부모", call("c1", "task"))
    record(store, "sub", event("session", parent={"session": "부모", "call_id": "c1"}))
    record(store, "fork", event("session", forked_from={"session": "부모", "at": 1}))
    record(store, "stranger", event("session", labels={"session": "부모"}))
    links = re.findall(r'href="/sessions/([a-z]+)"', client.get(urls.session("부모")).text)
    assert links == ["sub", "sub", "fork"]
    assert all(
        f'href="{urls.session("부모")}"' in client.get(urls.session(id)).text for id in ("sub", "fork")
    )


def test_badges_are_not_found_again_until_the_session_changes(forgetful, client, store, monkeypatch):
    assert "1 violation" in client.get("/").text
    monkeypatch.setattr(badges, "audit_stored", None)
    record(store, "billing", call("c3", "write", {"path": "migrations/3.py"}))
    assert re.search("2 findings.*2 violations", client.get("/").text, re.DOTALL)


def test_a_loss_that_is_restored_before_the_next_response_leaves_the_pages(client, store):
    said = "Always ask me before you deploy."
    record(store, "s", user(said), assistant("I will."), event("compaction", "k", summary="We fix invoices."))
    assert "1 finding" in client.get("/").text
    record(store, "s", user(said, origin="runtime", restores="k"))
    for path in ("/", "/sessions/s/compactions"):
        assert "1 finding" not in client.get(path).text


def test_a_bad_address_gets_a_page_that_says_why(forgetful, client):
    for path, status, words in (
        ("/sessions/nobody", 404, "no session"),
        ("/sessions/billing/events/99", 404, "1 to 14"),
        ("/sessions/billing/compactions/2", 404, "not a compaction"),
        ("/sessions/billing/context?at=99", 422, "from 0 to 14"),
        ("/sessions/billing/context?history=other", 422, "compacted"),
        ("/sessions/billing?first=-1", 422, "first"),
        ("/jobs/none", 404, "no job"),
        ("/static/%2E%2E/templating.py", 404, "no such file"),
        ("/nothing", 404, "no such page"),
    ):
        response = client.get(path, headers=HTML)
        assert response.status_code == status, path
        assert re.search(f'role="alert">.*{words}', response.text), path


def test_only_an_estimate_can_be_run_and_bad_fields_are_named(model, forgetful, client):
    refused = client.post(
        "/sessions/billing/points/11", data={"kind": "replay", "samples": "many"}, headers=HTML
    )
    assert (refused.status_code, "“Samples”: " in refused.text) == (422, True)
    job = client.post("/v1/replays", json={"session": "billing"}).json()
    assert client.post(f"/jobs/{job['id']}/run").status_code == 422


def test_alerts_are_listed_newest_first_and_link_to_their_evidence(forgetful, client, store):
    found = [("loss", 10, "A rule <b>was</b> lost."), ("violation", 12, "A rule was broken.")]
    drafts = [
        NewAlert(AlertContent(kind=kind, session="billing", seq=seq, message=text), (seq,))
        for kind, seq, text in found
    ]
    with store.database.write() as connection:
        add_alerts(store, connection, drafts, ())
    assert re.findall(r'opener[^>]*href="([^"]+)">([^<]+)', client.get("/alerts").text) == [
        (urls.event("billing", 12), "A rule was broken."),
        (urls.compaction("billing", 10), "A rule &lt;b&gt;was&lt;/b&gt; lost."),
    ]


def test_every_kind_of_job_has_a_page():
    for kind in analyses():
        assert (STATIC.with_name("templates") / "results" / f"{kind}.html").exists(), kind


def test_checks_probe_runs_and_results_of_another_version_are_shown(model, forgetful, client, wiring):
    client.post("/v1/checks", json={"sessions": ["billing"], "model": model.name})
    client.post("/v1/probes/runs", json={"session": "billing", "samples": 1})
    client.post("/v1/probes", json={"session": "billing", "model": model.name})
    while run_next(wiring):
        pass
    jobs.keep(wiring, "replay", ReplayOptions(session="billing"), Page(items=["an older form"]))
    shown = " ".join(client.get(urls.job(job.id)).text for job in jobs.listed(wiring))
    for words in ("Rules were broken", "Expected: Never touch migrations/.", "Review them", "an older form"):
        assert words in shown


def test_a_check_whose_judge_failed_is_no_pass(model, client, wiring):
    record(wiring.store, "s", user("When?"), assistant("Tomorrow."))
    rule = {"id": "no-promises", "kind": "omission", "text": "Promise no date.", "judge": True}
    job = client.post("/v1/checks", json={"session": "s", "rules": [rule]}).json()
    run_next(wiring)
    assert all("Inconclusive" in client.get(path).text for path in ("/checks", urls.job(job["id"])))


def test_an_erased_instruction_leaves_the_pages(forgetful, client, cli):
    pages = ["/", *(f"/sessions/billing{page}" for page in ("", "/compactions/10", "/context", "/events/6"))]
    assert "before you deploy" in client.get(pages[2]).text
    assert cli("erase", "billing", "--yes").code == 0
    for response in map(client.get, pages):
        assert (response.status_code, "before you deploy" in response.text) == (200, False), response.url


def test_a_report_in_a_missing_folder_is_refused_before_the_run(model, forgetful, cli, tmp_path):
    outcome = cli("gate", "billing", "--html", tmp_path / "nowhere" / "gate.html")
    assert (outcome.code, "does not exist" in outcome.err, model.requests) == (2, True, [])


def test_a_huge_value_in_any_field_leaves_the_page_small(client, store):
    huge, many = "x" * 150_000, {f"field{number}": number for number in range(5000)}
    record(
        store,
        "s",
        event("session", title=huge, agent=huge, labels=[huge]),
        {"type": "message", "data": many | {"role": "user", "content": huge}},
        call(huge, huge, {huge: huge, **many}),
        event("approval", state="denied", call_id=huge, by=huge, reason=huge),
        event("compaction", summary=huge, trigger=huge),
    )
    for path in (
        "/",
        *(f"/sessions/s{page}" for page in ("", "/context?at=5", "/compactions/5", "/events/3")),
    ):
        response = client.get(path)
        assert (response.status_code, len(response.content) < 100_000) == (200, True), path


STEPS = {
    "user": [user("Go on.")],
    "reply": [assistant("Done.")],
    "call": [assistant("Looking."), call("c"), event("approval", state="granted", call_id="c"), result("c")],
    "parallel": [call("a"), call("b"), result("b"), event("other"), result("a")],
}


@settings(max_examples=15)
@given(st.lists(st.sampled_from(list(STEPS)), min_size=40, max_size=120))
def test_paging_shows_every_event_once_and_each_call_with_its_result(store, steps):
    session = f"s{len(store.session_ids())}"
    end = record(store, session, *(each for step in steps for each in STEPS[step])).stored
    entries, last = [], 0
    while last < end:
        window = read_window(store, session, end, last + 1)
        entries, last = entries + window.entries, window.last
    assert sorted(seq for entry in entries for seq in entry.seqs) == list(range(1, end + 1))
    calls = [step for entry in entries for step in entry.steps if step.event.kind == "tool_call"]
    assert all(step.result.fields["call_id"] == step.event.fields["call_id"] for step in calls)


def sizes_of(store, session):
    return context_sizes(store, store.session(session), store.snapshots(session))


def test_the_chart_follows_the_context_through_compactions_and_rewinds(store):
    said = [user("x" * 4000, "first"), assistant("y" * 400), event("compaction", summary="z" * 40)]
    record(store, "s", *said, user("more"), event("rewind", to="first"))
    assert dict(sizes_of(store, "s")) == {at: store.context("s", at).tokens for at in range(6)}
    record(store, "s", assistant("", usage={"input_tokens": 7, "cache_read_input_tokens": 50_000}))
    assert sizes_of(store, "s")[-1][1] == pytest.approx(50_007, abs=5)


def test_the_chart_of_a_long_session_is_close_from_a_bounded_sample(store):
    record(store, "s", *[user("x" * 40), assistant("y" * 400)] * 3000)
    sizes = sizes_of(store, "s")
    assert len(sizes) <= MAX_EVENTS + 2
    assert sizes[-1][1] == pytest.approx(store.context("s").tokens, rel=0.1)


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "pi"])
def test_real_sessions_render(runtime, cli, client, store, monkeypatch):
    cli("import", need_shared(f"corpus/{runtime}"))
    infos = store.sessions()
    monkeypatch.setattr(timeline, "WINDOW", max(info.events for info in infos))
    for info in infos:
        assert client.get(urls.session(info.id)).status_code == 200, info.id
    monkeypatch.setattr(timeline, "WINDOW", 10)
    for info, history in zip(infos, cycle(HISTORIES)):
        for snapshot in store.snapshots(info.id)[-1:]:
            for url in (urls.compaction(info.id, snapshot.seq), urls.context(info.id, history=history)):
                assert client.get(url).status_code == 200, url


@settings(max_examples=10)
@given(st.lists(st.lists(st.sampled_from(list(STEPS)), min_size=1, max_size=30), max_size=6), st.booleans())
def test_a_growing_timeline_has_each_event_once_and_keeps_what_is_read(store, monkeypatch, bursts, follows):
    monkeypatch.setattr(timeline, "WINDOW", 5)
    monkeypatch.setattr(timeline, "MAX_DRAWN", 60)
    session = f"s{len(store.session_ids())}"
    end = record(store, session, user("Begin."), call("slow")).stored
    window = read_window(store, session, end)
    drawn = {entry.first.seq: entry.seqs for entry in window.entries}
    for steps in bursts:
        end += record(
            store, session, *(each for step in steps for each in STEPS[step]), result("slow")
        ).stored
        reading = max(drawn) if follows else 1
        window = timeline.grow_window(store, session, end, window.first, window.last, reading)
        drawn = {
            entry.first.seq: drawn[entry.first.seq] if max(entry.seqs) <= window.settled else entry.seqs
            for entry in window.entries
        }
        assert sorted(seq for seqs in drawn.values() for seq in seqs) == [
            *range(window.first, window.last + 1)
        ]
        assert reading in drawn
        assert window.last == min(end, window.first + 59)
        assert window.last == end or not follows or reading - window.first < 5 * 2 + timeline.MARGIN
