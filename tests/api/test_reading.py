"""Commands and routes that read the ledger give the same documents."""

import json
import os
import subprocess
import sys

import pytest

from api.services.reading import StoredEvent
from tests.support.events import assistant, call, event, record, result, user
from tests.support.tampering import tamper


@pytest.fixture
def ledger(store):
    record(store, "a", assistant("Hello"), user("Never use Redis", "u"), call("c1"), result("c1"))
    record(
        store, "a", event("compaction", summary="Wants a cache", tokens_before=90), assistant("Redis, then")
    )
    record(store, "a", event("compaction", summary="Shorter"))
    record(store, "b", user("레디스는 \x1b[2J[bold]안 돼"))
    return store


def pages(client, path, **params):
    page = client.get(path, params=params).json()
    yield page["items"]
    if page["next"] is not None:
        yield from pages(client, path, **params | {"after": page["next"]})


def test_a_command_prints_its_routes_document(ledger, client, cli):
    for command, path in (
        ("sessions", "sessions"),
        ("timeline a", "sessions/a/events"),
        ("timeline a --after 1 --limit 1 --type Message", "sessions/a/events?after=1&limit=1&type=message"),
        ("snapshots a", "sessions/a/snapshots"),
        ("points a", "sessions/a/points"),
        ("context a --at 5 --history Full", "sessions/a/context?at=5&history=full"),
        ("verify a", "sessions/a/verify"),
        ("verify --all", "verify"),
        ("search redis", "search?q=redis"),
    ):
        assert cli(*command.split(), "--json").json == client.get(f"/v1/{path}").raise_for_status().json()
        readable = cli(*command.split())
        assert (readable.code, readable.err, bool(readable.out)) == (0, "", True), command


def test_each_list_pages_to_its_end_without_an_empty_page(db_url, ledger, client):
    def walk(path, key, **params):
        return [[item[key] for item in page] for page in pages(client, f"/v1/{path}", **params)]

    assert walk("sessions", "id", limit=1) == [["a"], ["b"]]
    assert walk("sessions/a/events", "seq", limit=4) == [[1, 2, 3, 4], [5, 6, 7]]
    assert walk("sessions/a/events", "seq", limit=3, type="message") == [[1, 2, 6]]
    assert walk("sessions/a/events", "seq", limit=1, type=["tool_call", "tool_result"]) == [[3], [4]]
    assert walk("sessions/a/snapshots", "seq", limit=1) == [[5], [7]]
    assert walk("sessions/a/points", "at", limit=1) == [[0], [2], [5]]
    assert walk("search", "seq", limit=1, q="redis") == [[2], [6]]
    record(ledger, "a", assistant("More"))
    assert walk("sessions/a/points", "compactions") == [[0, 0, 1, 2]]


def test_large_events_end_a_page_early(store, client):
    record(store, "s", *(user("x" * 9_000_000) for _ in range(3)))
    assert [len(page) for page in pages(client, "/v1/sessions/s/events")] == [2, 1]
    record(store, "s", user("small"), user("y" * 2_000_000), user("small"))
    assert client.get("/v1/sessions/s/export").content == b"".join(store.export("s"))


def test_the_timeline_is_as_the_openapi_document_describes_it(ledger, client):
    for item in client.get("/v1/sessions/a/events").json()["items"]:
        assert StoredEvent.model_validate(item).model_dump(exclude_unset=True) == item


def test_export_gives_one_session_or_all(ledger, client, cli):
    assert cli("export", "a").out == client.get("/v1/sessions/a/export").text
    everything = cli("export", "--all").out
    assert everything == client.get("/v1/export").text
    assert [json.loads(line)["session"] for line in everything.splitlines()] == [*"aaaaaaab"]
    missing = cli("export", "a", "nobody")
    assert (missing.code, missing.out) == (2, "")


def test_verify_exits_1_on_a_tail_that_was_cut_after_a_checkpoint(ledger, cli, tmp_path):
    saved = tmp_path / "heads.json"
    saved.write_text(cli("checkpoint").out, encoding="utf-8-sig", newline="\r\n")
    assert cli("verify", "--all", "--checkpoint", saved).code == 0
    tamper(ledger, "DELETE FROM events WHERE session = 'b'", "DELETE FROM sessions WHERE id = 'b'")
    outcome = cli("verify", "--all", "--checkpoint", saved)
    assert (outcome.code, "the session was removed" in outcome.out) == (1, True)
    saved.write_text("[]")
    assert "turnledger checkpoint" in cli("verify", "a", "--checkpoint", saved).err


@pytest.mark.parametrize(
    "command", ["timeline b", "timeline b --follow --limit 1", "context b", "search 레디스"]
)
def test_recorded_text_cannot_control_the_terminal(ledger, cli, command):
    assert r"레디스는 \x1b[2J[bold]안 돼" in cli(*command.split()).out


@pytest.mark.parametrize(
    "command", ["timeline nobody --json", "context a --at 99", "points nobody", "verify"]
)
def test_a_mistake_exits_2_with_one_message(ledger, cli, command):
    outcome = cli(*command.split())
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_a_blank_parameter_is_an_absent_one(client, ledger):
    for path in ("events?after=&limit=&type=", "points?after=", "context?at=&history="):
        blank, absent = (client.get(f"/v1/sessions/a/{each}") for each in (path, path.partition("?")[0]))
        assert (blank.status_code, blank.json()) == (200, absent.json())


@pytest.mark.parametrize("command", ["timeline", "export"])
def test_a_closed_pipe_is_no_failed_check_and_no_error(store, command):
    record(store, "s", user("hello"))
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        ran = subprocess.run(
            [sys.executable, "-m", "turnledger", command, "s"], stdout=pipe, stderr=subprocess.PIPE
        )
    assert (ran.returncode, ran.stderr) == (141, b"")
