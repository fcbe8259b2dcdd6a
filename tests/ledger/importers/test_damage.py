"""Every kind of damage that real session files show, in each runtime's format."""

import copy
import json
import random

import pytest

from ledger.errors import BadInput
from ledger.importers import import_paths, read_sessions, source
from tests.support.transcripts import (
    Claude,
    Codex,
    Pi,
    assert_every_context_sendable,
    assert_sendable,
    eventful,
    of_type,
    only_session,
    said,
)

SAID = ["one", "a", "A", "1", "two", "2"]


@pytest.fixture(params=[Claude, Codex, Pi])
def file(request):
    file = request.param()
    file.user("one")
    file.call("a")
    file.result("a", "A")
    file.assistant("1")
    file.user("two")
    file.assistant("2")
    return file


@pytest.fixture
def read(tmp_path):
    """What the model saw, without the system prompt, and the numbers of the lines that were refused."""

    def read(*lines):
        (path := tmp_path / "any.name").write_bytes(b"".join(lines))
        rejected = []
        [log] = read_sessions(path, rejected.append)
        assert_every_context_sendable(log)
        return [text for text in said(log) if text != "Be brief."], [refused.line for refused in rejected]

    return read


def test_a_torn_last_line(file, read):
    *lines, last = file.lines()
    assert read(*lines, last[:40]) == (SAID[:-1], [len(lines) + 1])
    assert read(*lines, last.rstrip()) == (SAID, [])


@pytest.mark.parametrize(
    "damage", [b"\0" * 5000, b'{"type":"user","message":{"content":"cut o', b'{"a":', b"\xff\xfe"]
)
@pytest.mark.parametrize("end", [b"\n", b""], ids=["alone", "before a whole record"])
def test_nul_bytes_or_a_torn_record_in_the_middle(file, read, damage, end):
    lines = file.lines()
    assert read(*lines[:3], damage + end, *lines[3:]) == (SAID, [4])


def test_a_damaged_first_line(file, read):
    assert read(b'{"type":"us\n', *file.lines()) == (SAID, [1])


def test_a_file_appended_to_itself(file, read, tmp_path):
    once = only_session(file.write(tmp_path / "once")).events
    assert read(b"".join(file.lines()).rstrip(), *file.lines()) == (SAID, [len(file.records)])
    file.records *= 2
    assert only_session(file.write(tmp_path / "twice")).events == once


@pytest.mark.parametrize(
    ("file", "id", "parent"), [(Claude, "uuid", "parentUuid"), (Pi, "id", "parentId")], indirect=["file"]
)
def test_cycles_and_parents_that_were_never_written(file, read, id, parent):
    prompt, last = file.records[-2:]
    file.records.append(prompt | {parent: last[id]})
    assert read(*file.lines()) == (SAID, [])
    for absent in ("never written", last[id], prompt[id]):
        prompt[parent] = absent
        assert read(*file.lines()) == (SAID, [])


@pytest.mark.parametrize("file", [Claude, Pi], indirect=True)
def test_a_second_record_with_a_used_id_is_kept_aside(file, tmp_path):
    file.records.append(json.loads(json.dumps(file.records[-2]).replace("two", "impostor")))
    log = only_session(file.write(tmp_path / "file"))
    assert said(log) == SAID
    assert "impostor" in str(of_type(log, "other"))


def test_lone_surrogates_nul_and_unicode_line_breaks(file, store, tmp_path):
    file.call("b")
    file.result("b", "HALF \0 \u2028 \x85 한글")
    (path := tmp_path / "file").write_bytes(b"".join(file.lines()).replace(b"HALF", rb"\ud83d"))
    assert import_paths(store, [path]).rejected == []
    assert store.context("s").messages[-1]["content"] == "\ufffd \0 \u2028 \x85 한글"


def test_times_order_nothing_and_refuse_nothing(file, read):
    for place, record in enumerate(file.records):
        record["timestamp"] = [f"{2026 - place}-01-01T00:00:00Z", "yesterday", "2026-13-01T00:00:00Z"][
            place % 3
        ]
    assert read(*file.lines()) == (SAID, [])


def test_repeated_call_ids_and_calls_and_results_without_a_partner(file, read):
    file.call("a")
    file.result("a", "A again")
    file.result("nobody", "orphan")
    file.call("unanswered")
    file.user("three")
    texts, rejected = read(*file.lines())
    assert (texts[-1], rejected) == ("three", [])
    assert texts.index("A") < texts.index("A again") < texts.index("unanswered")
    assert "orphan" not in texts


def test_an_unknown_record_is_kept(file, tmp_path):
    file.add(type="invented-next-year", id="new", payload={"x": 1})
    assert of_type(only_session(file.write(tmp_path / "file")), "other")[-1]["payload"] == {"x": 1}


def test_a_byte_order_mark_crlf_and_empty_lines(file, read):
    assert read(b"\xef\xbb\xbf", *(line[:-1] + b"\r\n \r\n" for line in file.lines())) == (SAID, [])


def test_a_line_of_54_mib_is_stored_whole(store, tmp_path):
    file = Claude()
    file.call("a")
    file.result("a", "LONG")
    (path := tmp_path / "file").write_bytes(b"".join(file.lines()).replace(b"LONG", b"x" * 54 * 2**20))
    assert import_paths(store, [path]).rejected == []
    assert len(store.context("s").messages[-1]["content"]) == 54 * 2**20


def test_a_line_past_the_limit_or_nested_too_deeply_is_refused_alone(file, read, monkeypatch):
    monkeypatch.setattr(source, "MAX_LINE_BYTES", 10_000)
    lines = file.lines()
    assert read(*lines[:2], b"x" * 50_000 + b"\n", b"[" * 9000 + b"\n", *lines[2:]) == (SAID, [3, 4])


def test_a_path_named_in_a_file_is_never_opened(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("private words")
    file = Claude()
    file.call("a")
    file.result("a", f"Full output saved to: {secret}", toolUseResult={"persistedOutputPath": str(secret)})
    file.linked("attachment", attachment={"type": "compact_file_reference", "filename": str(secret)})
    assert "private words" not in str(only_session(file.write(tmp_path / "file")).events)


JUNK = [
    None,
    True,
    -1,
    1.5,
    2**70,
    "",
    "\0",
    "x" * 300,
    "user",
    "e2",
    "s-2",
    [],
    [None],
    [[]],
    [{}],
    {},
    {"type": 1},
]


def spoil(rng, value):
    """Replace, remove or add one value somewhere inside."""
    keys = list(value) if isinstance(value, dict) else range(len(value))
    if not keys:
        return
    key = rng.choice(keys)
    if isinstance(value[key], dict | list) and rng.random() < 0.7:
        spoil(rng, value[key])
    elif rng.random() < 0.2:
        del value[key]
    else:
        value[key] = copy.deepcopy(rng.choice(JUNK))


def fuzzed(rng, file):
    records = json.loads(json.dumps(file.records))
    for _ in range(rng.randint(1, 12)):
        spoil(rng, rng.choice(records))
    for _ in range(rng.randint(0, 2)):
        records.insert(rng.randrange(len(records)), records[rng.randrange(len(records))])
    raw = bytearray("".join(json.dumps(record) + "\n" for record in records).encode())
    for _ in range(rng.randint(0, 2)):
        at = rng.randrange(len(raw))
        raw[at : at + rng.choice([0, 1, 80])] = rng.choice([b"", b"\0", b"\n", b"\xff", b'"', b"{"])
    return bytes(raw)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", list(eventful()))
def test_no_input_gives_a_traceback_or_an_unsendable_pairing(name, store, tmp_path):
    file = eventful()[name]
    for seed in range(25):
        (path := tmp_path / f"{seed}.jsonl").write_bytes(fuzzed(random.Random(seed), file))
        try:
            receipt = import_paths(store, [path], name=f"seed-{seed}")
        except BadInput as error:
            assert path.name in str(error)  # noqa: PT017
            continue
        for session in receipt.sessions:
            assert_sendable(store.context(session).messages, parts=False)
