import pytest

from turnledger import Ledger

FIRST, SECOND = "3f2a9c1e-7b44-4d0a-9e55-0c1d2e3f4a5b", "3f2a77d0-1111-4d0a-9e55-0c1d2e3f4a5b"


def add(store, session, type, time=None, **data):
    assert store.append([{"session": session, "type": type, "time": time, "data": data}]).stored


@pytest.fixture
def sessions(any_store):
    store = any_store
    for id, folder, day in ((FIRST, "/home/ana/shop", "03"), (SECOND, r"C:\work\Billing", "01")):
        add(store, id, "session", labels={"cwd": folder})
        add(store, id, "message", role="user", content="<env>cache</env>", origin="runtime")
        add(store, id, "message", role="user", content=f"Fix the\n cache {day}")
        add(store, id, "message", f"2026-{day}-10T01:30:00+09:00", role="assistant", content="A cache.")
        add(store, id, "other")
    add(store, f"{FIRST}.agent-1", "session", parent={"session": FIRST})
    add(store, "run-10", "other", "2999-01-01T00:00:00Z")
    return store


def test_lists_give_the_project_the_first_prompt_and_the_sessions_own_date(sessions, cli, client):
    listed = {each["id"]: each for each in cli("sessions", "--json").json["items"]}
    assert (listed[FIRST]["project"], listed[FIRST]["opening"]) == ("/home/ana/shop", "Fix the cache 03")
    assert listed[FIRST]["date"] == "2026-03-09T16:30:00.000000Z"
    assert listed["run-10"]["date"] == listed["run-10"]["updated"]
    shown = f"{SECOND}  2026-01-09 16:30 UTC  5 events\n  Billing · Fix the cache 01\n"
    assert cli("sessions").out.startswith(shown)
    page = client.get("/", params={"q": "fix the cache"}).text
    assert 0 < page.index(FIRST) < page.index(SECOND)


def test_the_start_of_an_id_will_do(sessions, cli, client):
    for command in ("timeline", "context", "points", "verify", "export", "audit", "check", "alerts"):
        assert cli(command, "3f2a9", "--json").out == cli(command, FIRST, "--json").out != "", command
    assert len(cli("search", "cache", "--session", "3f2a7", "--json").json["items"]) == 3
    assert Ledger().context("3f2a9") == sessions.context(FIRST)
    assert client.get("/v1/sessions/3f2a9c1e").json()["id"] == FIRST
    assert client.post("/v1/checks", json={"sessions": ["3f2a9"]}).json()["sessions"] == 1
    assert client.get("/sessions/3f2a9").status_code == 200
    ambiguous = cli("timeline", "3f2a")
    assert (ambiguous.code, FIRST in ambiguous.err, SECOND in ambiguous.err) == (2, True, True)


def test_a_program_or_an_erasure_is_never_given_a_session_with_a_longer_name(sessions, cli, client):
    assert client.get("/v1/sessions/run-1/events").status_code == 404
    assert cli("erase", "run-1", "--yes").code == 2
    assert cli("erase", "3f2a9c1e", "--yes", "--json").json["session"] == FIRST


def test_search_keeps_to_a_project_or_to_what_was_typed(sessions, cli, client):
    def hits(*options):
        return [
            (hit["session"], hit["seq"]) for hit in cli("search", "cache", *options, "--json").json["items"]
        ]

    assert hits("--typed") == [(SECOND, 3), (FIRST, 3)]
    assert hits("--typed", "--project", "billing") == [(SECOND, 3)]
    assert {id for id, _ in hits("--project", "/home/ana/shop/")} == {FIRST}
    assert hits("--project", "ana") == []
    found = client.get("/v1/search", params={"q": "cache", "project": "shop", "typed": True}).json()
    assert [hit["seq"] for hit in found["items"]] == [3]


def test_an_erased_prompt_leaves_the_list(sessions, cli):
    add(sessions, FIRST, "message", role="user", content="Then the tests")
    cli("erase", FIRST, "--seq", 3, "--yes")
    assert sessions.session(FIRST).opening == "Then the tests"


@pytest.mark.parametrize("command", ["audit", "repeats"])
def test_an_empty_week_says_what_to_try(command, cli):
    assert "Try an earlier --since" in cli(command, "--since", "7d").out


def test_discovering_nothing_says_so(cli):
    assert "Found no session" in cli("import", "--discover").err


def test_the_timeline_names_what_a_message_without_text_holds(store, cli):
    for content in ([{"type": "reasoning", "text": "Hm."}], "", [{"type": "text", "text": ""}]):
        add(store, "s", "message", role="assistant", content=content)
    assert [line.partition("[")[2] for line in cli("timeline", "s").out.splitlines()] == [
        "reasoning]",
        "no text]",
        "no text]",
    ]
