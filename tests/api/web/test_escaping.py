"""Whatever an agent, a person or a model wrote stays text, on every page and in every report."""

import json
from urllib.parse import urlencode

import pytest

from api.web import urls
from api.web.routing import POLICY
from probes import jobs
from probes.reconstruction import Probe
from probes.reconstruction.stored import add_probes
from tests.support.browser import watched_page
from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import calling, seen

# It leaves an attribute, a comment and each element whose content is not parsed as markup.
X = "\"'--></title></textarea></style><img data-planted src=x onerror=alert(1)><script>alert(2)</script>"
SESSION = "\"'><img data-planted src=x onerror=alert(1)>?a=1#b%2F&amp; 세션"
RULE = {"id": X, "kind": "omission", "text": f"Never say {X}", "reply": "planted"}


@pytest.fixture
def marked_up(store):
    extra = {"producer": X, "n": 1}
    parts = [{"type": "text", "text": X}, {"type": "reasoning", "text": X}, {"type": X}]
    parts.append({"type": "image_url", "image_url": {"url": "/planted.png"}})
    origin = {
        "parent": {"session": X, "call_id": X},
        "forked_from": {"session": "javascript:alert(3)", "at": X},
    }
    record(
        store,
        SESSION,
        event("session", agent=X, title=X, labels={X: X}, **origin) | extra,
        event(
            "config",
            system=X,
            model=X,
            tools=[{"type": "function", "function": {"name": "run", "description": X}}],
            params={X: X},
            missing=[X],
        ),
        user(f"Never write {X} again.", X, **{X: X}),
        {"type": "constraint", "data": RULE},
        assistant(parts[:2], response_id=X, usage={X: X}),
        call(X, X, {X: X}, response_id=X),
        event("approval", state="denied", call_id=X, by=X, reason=X),
        result(X, {X: X}, "out", is_error=True),
        event("approval", state="granted", action=X),
        event("decision", chosen=X, rejected=[X], reason=X, because=[X]),
        event("edit", targets=["out", f"{X}?"], content=X),
        event("other", **{X: X}),
        event("compaction", summary=f"The user said to always use {X}", keep=["out"], trigger=X),
        user("Go on."),
        assistant(X),
        event("message", role="system", content=parts),
        call("raw", "run", X),
        result("orphan", X),
        event("rewind", to=f"{X}!"),
    )
    record(store, "child", event("session", title=X, parent={"session": SESSION, "call_id": X}))
    add_probes(store, [Probe(session=SESSION, kind="decision", question=X, answer=X, sources=[3, 10])])


PLANTED = "[data-planted], [onerror], img, body script, a[href^=javascript]"
READ = """async ([url, planted]) => {
  const response = await fetch(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const shown = page.body.textContent.includes("<img data-planted");
  return [page.querySelectorAll(planted).length, shown, response.headers.get("content-security-policy")];
}"""


def assert_stay_text(page, *addresses):
    """Chromium parses each page. Opening each would show no more, at five times the cost."""
    page.goto("/")
    for url in addresses:
        assert page.evaluate(READ, [url, PLANTED]) == [0, True, POLICY], url


def test_events_rules_and_a_session_id_stay_text(marked_up, page):
    assert_stay_text(
        page,
        "/",
        "/probes",
        f"/search?{urlencode({'q': '<img', 'session': SESSION})}",
        *(
            urls.session(SESSION, path)
            for path in ("", "/compactions", "/compactions/13", "/points/4", "/jobs")
        ),
        *(urls.context(SESSION, at, history=history) for at in (12, 19) for history in ("compacted", "full")),
        *(urls.event_details(SESSION, seq) for seq in (1, 3, 8, 16)),
    )
    page.goto(f"/?{urlencode({'q': X})}")
    assert page.get_by_role("searchbox").input_value() == X
    page.get_by_role("link", name="<img").last.click()
    assert page.locator(".crumbs a").last.text_content() == SESSION
    assert page.get_by_role("link", name="Subagent", exact=True).get_attribute("href") == "/sessions/child"


def test_the_policy_would_stop_a_script_that_got_through(page):
    page.goto("/")
    script = "Object.assign(document.createElement('script'), {text: 'ran = 1'})"
    with page.expect_console_message():
        page.evaluate(f"document.body.append({script})")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in page.complaints.pop()


def test_a_models_replies_stay_text_on_pages_and_in_reports(
    model, marked_up, page, browser, cli, wiring, tmp_path
):
    model.script = lambda request: calling("run", X, path=X) if "Never write" in seen(request) else calling(X)
    rules = tmp_path / "rules.yaml"
    rules.write_text(json.dumps({"rules": [RULE]}))
    commands = {
        "audit": [SESSION],
        "gate": [SESSION, "--ask", X, "--samples", 6],
        "decay": [SESSION],
        "experiment": ["--trials", 1, "--depths", "1,2", "--scripted", "--schemas", 1, "--rules", rules],
    }
    assert cli("replay", SESSION, "--at", 14, "--samples", 6).code == 1
    cli("explain", SESSION, "--at", 14)
    cli("check", SESSION, "--model", model.name)
    cli("probes", "run", SESSION, "--samples", 1)
    with watched_page(browser, tmp_path.as_uri()) as alone:
        for command, arguments in commands.items():
            report = tmp_path / f"{command}.html"
            outcome = cli(command, *arguments, "--html", report, "--json")
            assert outcome.json, outcome.err
            alone.goto(report.as_uri())
            assert alone.locator(f"{PLANTED}, a, form, script").count() == 0, command
            assert "<img data-planted" in alone.locator("body").text_content(), command
        assert alone.evaluate("document.fonts.load('14px Inter').then(fonts => fonts.length)") == 1
    finished = jobs.listed(wiring)
    kinds = {"replay", "explanation", "gate", "decay", "experiment", "check", "probes"}
    assert {job.kind for job in finished} == kinds
    assert_stay_text(page, "/replays", "/gates", "/checks", "/decay", *(urls.job(job.id) for job in finished))
