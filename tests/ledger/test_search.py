import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from ledger.errors import BadInput
from ledger.search import forget, index, index_steps, search
from ledger.search.signature import hashes_of, may_hold, signature_of
from tests.support.events import assistant, call, event, record, result, user
from tests.support.tampering import blank


def found(store, text, **options):
    return [(hit.session, hit.seq) for hit in search(store, text, **options)]


def signatures(store):
    with store.database.read() as connection:
        return list(connection.scalars(select(index.blocks.c.signature)))


@pytest.mark.parametrize("indexed", [False, True])
def test_what_is_found_does_not_depend_on_the_index(any_store, indexed):
    record(any_store, "a", user("Never use Redis\nfor the cache."), assistant("레디스는 쓰지 않겠습니다"))
    record(
        any_store,
        "a",
        call("c", arguments={"cmd": "rm 100%_done", "order": 48213}),
        result("c", "a\0b Straße"),
    )
    record(any_store, "b", user(unicodedata.normalize("NFD", "캐시를 지워")), user("cache for redis"))
    if indexed:
        assert sum(index_steps(any_store)) == 6
    expected = {
        "REDIS cache": [("a", 1), ("b", 2)],
        '"redis for the"': [("a", 1)],
        "레디스": [("a", 2)],
        "쓰지": [("a", 2)],
        "캐시": [("b", 1)],
        "워": [("b", 1)],
        "%_": [("a", 3)],
        "48213": [("a", 3)],
        "strasse a\0b": [("a", 4)],
        "redis 레디스": [],
        "user": [],
        "r.dis": [],
        "' OR 1=1 --": [],
    }
    assert {text: found(any_store, text) for text in expected} == expected
    assert found(any_store, "redis", session="b") == found(any_store, "redis", after="a/1") == [("b", 2)]
    assert found(any_store, "c", types=["tool_call"]) == [("a", 3)]


def test_the_index_spares_the_reading_and_new_events_are_found_before_it_has_them(any_store, monkeypatch):
    record(any_store, "s", *(user("needle" if n == 700 else f"hay {n}") for n in range(1, 1001)))
    assert sum(index_steps(any_store)) == 1000
    assert sum(index_steps(any_store)) == 0
    record(any_store, "s", user("needle"))
    read, page = [], any_store.page
    monkeypatch.setattr(any_store, "page", lambda *a, **k: read.extend(rows := page(*a, **k)) or rows)
    assert found(any_store, "needle") == [("s", 700), ("s", 1001)]
    assert len(read) == index.BLOCK_EVENTS + 1
    list(index_steps(any_store))
    assert (len(signatures(any_store)), found(any_store, "needle")) == (4, [("s", 700), ("s", 1001)])


@pytest.mark.parametrize("indexed", [False, True])
def test_json_that_is_kept_as_text_is_found_by_what_its_escapes_spell(store, indexed):
    record(store, "s", result("c", json.dumps({"name": "레디스 캐시 🙂"})), user(r"C:\users \ud800"))
    if indexed:
        assert sum(index_steps(store)) == 2
    assert found(store, '"레디스 캐시" 🙂') == found(store, r"\ub808") == [("s", 1)]
    assert found(store, r"c:\users") == [("s", 2)]


def test_search_reads_past_the_first_few_hundred_sessions(store):
    store.append([user("hello") | {"session": f"s{n:03}"} for n in range(450)])
    assert found(store, "hello") == [(f"s{n:03}", 1) for n in range(450)]


def test_an_event_too_large_to_index_is_still_found(store):
    record(store, "s", user("x" * index.MAX_INDEXED_BYTES + " needle"), user("hay"))
    assert sum(index_steps(store)) == 2
    assert found(store, "needle") == [("s", 1)]


def erase(store, seq):
    with store.database.write() as connection:
        blank(connection, "s", seq, seq)
        forget(connection, "s")
    record(store, "s", event("other", erasure={"seqs": [[seq, seq]]}))


def test_erased_text_leaves_the_index(any_store):
    record(any_store, "s", user("the password is swordfish"), user("kept"))
    list(index_steps(any_store))
    erase(any_store, 1)
    assert signatures(any_store) == []
    list(index_steps(any_store))
    assert [may_hold(one, hashes_of(["swordfish"])) for one in signatures(any_store)] == [False]
    assert (found(any_store, "swordfish"), found(any_store, "kept")) == ([], [("s", 2)])


def test_text_that_is_erased_while_it_is_being_indexed_is_not_kept(any_store, monkeypatch):
    record(any_store, "s", user("swordfish"))
    monkeypatch.setattr(index, "signature_of", lambda text: erase(any_store, 1) or signature_of(text))
    assert (list(index_steps(any_store)), signatures(any_store)) == ([], [])


def test_an_excerpt_shows_the_match_as_it_was_written(store):
    record(store, "s", user("ß" * 5000 + " the Needle is here " + "x" * 5000))
    (hit,) = search(store, "needle")
    assert "the Needle is here" in hit.excerpt
    assert len(hit.excerpt) < 210


@pytest.mark.parametrize(
    ("text", "after"), [(" ", ""), ('""', ""), ("x" * 501, ""), ("x", "s"), ("x", "s/-1")]
)
def test_a_bad_query_or_cursor_is_refused(store, text, after):
    with pytest.raises(BadInput):
        found(store, text, after=after)


@given(st.text(), st.text(), st.text(), st.integers(1, 300))
def test_a_signature_never_rules_out_what_its_text_holds(before, word, after, repeats):
    assert may_hold(signature_of(before * repeats + word + after), hashes_of([word]))
