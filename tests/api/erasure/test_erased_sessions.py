"""Asking for an erasure, and using a session after one."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from api.erasure.erasing import erase
from api.tokens import Scope, create_token
from ledger.context import HISTORIES, build_context
from ledger.importers import import_paths
from ledger.store import Store
from ledger.store.verify import take_checkpoint, verify
from tests.support.events import assistant, call, event, in_session, record, result, user
from tests.support.nats import holds
from tests.support.transcripts import Claude, assert_sendable, eventful

SECRET = "Never touch the zq7vault4471 folder on this machine."
RULE = {"id": "r", "kind": "omission", "text": "No Redis.", "call": {"tool": "bash", "arguments": "redis"}}
EVERY_TYPE = [
    event("session", title="A cache", records_grants=False),
    event("config", system="Be brief.", model="m"),
    user(SECRET, "u1"),
    {"type": "constraint", "data": RULE | {"source": "u1"}},
    event("decision", chosen="cachetools", rejected=["Redis"], reason="No new service.", because=["u1"]),
    assistant("Reading.", "a1", response_id="r1"),
    call("c1", arguments={"cmd": "pip install redis"}, id="call", response_id="r1"),
    event("approval", state="granted", call_id="c1"),
    result("c1", id="out"),
    event("edit", targets=["out"], content="cut"),
    event("compaction", "k1", context=[{"ref": "u1"}, {"role": "user", "content": "We add a cache."}]),
    user("Again.", restores="k1"),
    assistant("A wrong turn."),
    event("rewind", to="k1"),
    event("compaction", "k2", summary="Still a cache.", keep=["k1#1", "call", "out"]),
    event("other", note="anything"),
    user("Go on."),
    call("c2", arguments={"cmd": "pip install redis"}),
    result("c2"),
]
SEQS = range(1, len(EVERY_TYPE) + 1)


def erased(store, session="s"):
    return [each.seq for each in store.events(session) if each.erased]


def test_an_erasure_is_on_record_and_the_chain_verifies(db_url, store, cli):
    record(store, "s", *EVERY_TYPE)
    checkpoint = take_checkpoint(store)
    assert cli("erase", "s", "--seq", "3", "5,6", "--seq", "8-9", "--yes", "--json").json["erased"] == 5
    assert list(store.events("s"))[-1].data == {"erasure": {"seqs": [[3, 3], [5, 6], [8, 9]]}}
    assert store.session("s").title == "A cache"
    assert cli("erase", "s", "--yes", "--json").json["seqs"] == [[1, 2], [4, 4], [7, 7], [10, 19]]
    assert cli("erase", "s", "--yes", "--json").json["erased"] == 0
    assert (erased(store), store.session("s").events, store.session("s").title) == ([*SEQS], 21, None)
    assert verify(store, checkpoint=checkpoint).ok
    assert store.append(in_session("s", user(SECRET, "u1"), user("new"))).duplicates == 1
    assert verify(store).ok


def test_text_cannot_hide_in_what_looks_like_a_record(wiring):
    record(wiring.store, "s", event("other", "erasure-1", erasure={"seqs": [[1, 10**17]], "note": SECRET}))
    assert erase(wiring, "s").erased == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["s"],
        ["s", "--seq", "1"],
        ["t", "--yes"],
        ["s", "1", "--yes"],
        *(["s", "--yes", "--seq", seq] for seq in ("", ",", "0", "1,3", "2-1", "one", "1-" + "9" * 18)),
    ],
)
def test_a_doubtful_command_erases_nothing(store, cli, arguments):
    record(store, "s", user("one"), user("two"))
    outcome = cli("erase", *arguments)
    assert (outcome.code, outcome.err[:6], erased(store)) == (2, "error:", [])


def test_the_route(store, client):
    record(store, "s", *EVERY_TYPE)
    url = "/v1/sessions/s/erasures"
    for body in ({"seqs": []}, {"seq": [1]}, {"seqs": [True]}, {"seqs": [99]}, {"seqs": [[3, 2]]}, [1]):
        assert client.post(url, json=body).status_code in (400, 422)
    doubtful = [
        client.post(url, json={"seqs": None}),
        client.post(url, content="null", headers={"content-type": "application/json"}),
        client.post(url, data={"seqs": 1}),
        client.post(url, content='{"seqs": [1]}', headers={"content-type": "text/plain"}),
        *(client.post(f"{url}?{query}") for query in ("seq=1", "seqs=")),
    ]
    assert ({answer.status_code for answer in doubtful}, erased(store)) == ({422}, [])
    assert client.post("/v1/sessions/t/erasures").status_code == 404
    assert client.post(url, json={"seqs": [1, [3, 4]]}).json()["seqs"] == [[1, 1], [3, 4]]
    assert client.post(url, json={}).json()["erased"] == len(SEQS) - 3
    agent = create_token(store.database, "agent", [Scope.WRITE]).token
    assert client.post(url, headers={"Authorization": f"Bearer {agent}"}).status_code == 403


def test_later_quotes_are_named_with_the_command_that_erases_them(store, cli, tmp_path):
    summary = event("compaction", summary="The user said: never touch the ZQ7VAULT4471 folder.")
    record(
        store, "s", user(SECRET), assistant("Understood."), summary, call("c", "ls", {"at": "zq7vault4471"})
    )
    record(store, "fork", event("session", forked_from={"session": "s"}), user(SECRET))
    record(
        store, "sub", event("session", parent={"session": "fork"}), user("Touch the folder."), user(SECRET)
    )
    assert cli("pin", SECRET, "--project", tmp_path).code == 0
    printed = cli("erase", "s", "--seq", "1", "--yes").out
    commands = re.findall(r"turnledger (erase .*|pin --remove \d+)", printed)
    assert commands == [
        "erase s --seq 3-4 --yes",
        "erase fork --seq 2 --yes",
        "erase sub --seq 3 --yes",
        "pin --remove 1",
    ]
    assert [cli(*command.split()).code for command in commands] == [0] * 4
    assert not holds(b"4471 folder", tmp_path)


@pytest.mark.parametrize("key", ["hunter2-xyz-9981", "010-5550-1234", "zq7vault4471"])
def test_a_key_is_followed_through_hyphens_and_korean_particles(wiring, key):
    said = [
        user(f"2026-03-01부터 비밀번호는 {key}입니다."),
        assistant(f"{key}를 씁니다."),
        assistant("2026-03-01"),
    ]
    record(wiring.store, "s", *said)
    assert [quote.seq for quote in erase(wiring, "s", [(1, 1)]).quoted_by] == [2]


def pages(client, session):
    for route in iter_route_contexts(client.app.routes):
        if "GET" in route.methods and "{session}" in route.path and not route.path.endswith("stream"):
            path = route.path.replace("{session}", session)
            yield from {re.sub(r"{.*?}", str(seq), path) for seq in (5, 11, 15, 17)}


def test_contexts_hold_whichever_event_is_erased(wiring):
    store = wiring.store
    for ranges in [*([(seq, seq)] for seq in SEQS), None]:
        name = f"s{ranges[0][0] if ranges else ''}"
        record(store, name, *EVERY_TYPE)
        erase(wiring, name, ranges)
        log = store.load(name)
        for at in (11, 14, 15, 19):
            for history in HISTORIES:
                context = store.context(name, at, history)
                assert context == build_context(log, at, history)
                assert_sendable(context.messages)
    assert verify(store).ok
    assert store.context("s").fidelity == "partial"


def test_pages_and_routes_answer_as_before(wiring, client):
    for session in ("odd", "even"):
        record(wiring.store, session, *EVERY_TYPE)
    working = [page for page in pages(client, "odd") if client.get(page).status_code == 200]
    assert len(working) > 20
    for session, seqs in (("odd", SEQS[::2]), ("even", SEQS[1::2]), ("even", SEQS)):
        erase(wiring, session, [(seq, seq) for seq in seqs])
        for page in ["/probes", "/alerts", *(path.replace("odd", session) for path in working)]:
            answer = client.get(page)
            assert answer.status_code == 200, page
            assert 3 not in seqs or "zq7vault" not in answer.text, page
    assert "zq7vault" not in client.get("/").raise_for_status().text


@pytest.mark.parametrize(
    "seqs", [[], ["--seq", "3", "7", "10", "11", "14"], ["--seq", "1-2", "4-6", "9", "18"]]
)
def test_commands_work_on_an_erased_session(model, store, cli, tmp_path, seqs):
    record(store, "s", *EVERY_TYPE)
    assert cli("erase", "s", "--yes", *seqs).code == 0
    for command in ("timeline", "snapshots", "points", "context", "verify", "export", "audit", "check"):
        assert cli(command, "s").code in ((0, 1) if command in ("audit", "check") else (0,)), command
    assert cli("sessions").code == cli("search", "cache").code == 0
    for command in (
        "probes generate s",
        "probes run s --dry-run",
        "replay s --at 17 --samples 2",
        "gate s --samples 2",
        "explain s --at 17 --max-calls 20",
        "decay s",
        "advise s",
    ):
        outcome = cli(*command.split())
        assert outcome.code != 2 or (not seqs and "no message to answer" in outcome.err), command


def test_an_export_moves_an_erased_session_with_its_hashes(db_url, wiring, tmp_path):
    record(wiring.store, "s", *EVERY_TYPE)
    erase(wiring, "s", [(1, 4), (11, 11), (14, 14)])
    file = tmp_path / "export.jsonl"
    file.write_bytes(b"".join(wiring.store.export("s")))
    with Store(f"sqlite:///{tmp_path}/new.db") as new:
        assert import_paths(new, [file]).rejected == import_paths(new, [file], name="copy").rejected == []
        assert new.session("s").hash == wiring.store.session("s").hash
        assert erased(new) == erased(new, "copy") == [1, 2, 3, 4, 11, 14]
        assert verify(new).ok


@pytest.mark.parametrize("format", list(eventful()))
@pytest.mark.parametrize("first", [None, "renamed"])
def test_importing_again_under_any_name_brings_nothing_back(wiring, tmp_path, format, first):
    store, path = wiring.store, eventful()[format].write(tmp_path / "file.jsonl")
    for session in import_paths(store, [path], name=first).sessions:
        erase(wiring, session)
    path.touch()
    for name in (first, "again"):
        assert import_paths(store, [path], name=name).rejected == []
    left = [each.data for session in store.session_ids() for each in store.events(session) if not each.erased]
    assert all(data.keys() == {"erasure"} for data in left)
    assert erased(store, "again")
    assert verify(store).ok


def test_a_grown_file_adds_only_what_is_new(wiring, tmp_path):
    claude, store = Claude(), wiring.store
    claude.user(SECRET)
    claude.assistant("Understood.")
    import_paths(store, [claude.write(tmp_path / "a.jsonl")])
    erase(wiring, "s")
    claude.user("Something new.")
    claude.assistant("Fine.")
    import_paths(store, [claude.write(tmp_path / "a.jsonl")])
    import_paths(store, [claude.write(tmp_path / "moved.jsonl")], name="copy")
    for session in ("s", "copy"):
        assert "Something new." in str(store.context(session).messages)
    assert not holds(b"zq7vault", wiring.folder)
    assert verify(store).ok


def test_another_file_with_the_same_ids_is_imported_whole(wiring, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(
            f'{{"id": "1", "messages": [{{"role": "user", "content": "{name}"}}]}}\n'
        )
    import_paths(wiring.store, [tmp_path / "a"])
    erase(wiring, "1")
    import_paths(wiring.store, [tmp_path / "b"], name="b")
    assert erased(wiring.store, "b") == []
