import json
import subprocess
import sys

import pytest

from ledger.store import Store
from tests.support.events import event, record
from tests.support.services import ROOT, eventually
from tests.support.tampering import blank
from tests.support.transcripts import Claude, eventful, stored

KEY = "sk-ant-api03-" + "A1b2" * 8


@pytest.fixture
def file():
    file = Claude()
    file.user(f"Deploy PROJECT-X with {KEY}")
    file.assistant("Done.")
    return file


def test_the_document_and_the_exit_codes(cli, file, tmp_path):
    path = file.write(tmp_path / "t.jsonl")
    done = cli("import", path, "--json")
    assert (done.code, done.json["sessions"], done.json["duplicates"], done.json["rejected"]) == (
        0,
        ["s"],
        0,
        [],
    )
    path.write_bytes(path.read_bytes() + b"\x1b[2Jjunk\n")
    done = cli("import", path)
    assert (done.code, f"{path}, line 3: not valid JSON" in done.err) == (1, True)
    (notes := tmp_path / "notes.txt").write_text("dear diary\n")
    for arguments in (
        [],
        [tmp_path / "absent"],
        [notes],
        [notes, path],
        [path, "--as", "a/b"],
        [path, notes, "--as", "x"],
    ):
        done = cli("import", *arguments)
        assert (done.code, bool(done.err)) == (2, True)


def test_redaction_comes_before_anything_is_stored(cli, file, tmp_path):
    assert (
        cli("import", file.write(tmp_path / "t.jsonl"), "--redact", "--redact-pattern", "PROJECT-.").code == 0
    )
    on_disk = b"".join(part.read_bytes() for part in (tmp_path / "data").iterdir())
    assert b"Deploy [REDACTED] with [REDACTED]" in on_disk
    assert KEY.encode() not in on_disk


def test_discover_and_as(cli, file, tmp_path):
    assert cli("import", "--discover", "--json").json["sessions"] == []
    path = file.write(tmp_path / "home/.claude/projects/p/t.jsonl")
    assert cli("import", "--discover", "--json").json["sessions"] == ["s"]
    assert cli("import", path, "--as", "copy", "--json").json["sessions"] == ["copy"]


def test_follow_keeps_up_with_new_and_growing_files(store, file, tmp_path):
    folder = tmp_path / "home/.claude/projects/p"
    command = [sys.executable, "-m", "turnledger", "import", "--discover", "--follow", "--json"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["stored"] == 0
            whole = file.write(folder / "t.jsonl").read_bytes()
            file.user("more")
            (folder / "t.jsonl").write_bytes(whole + file.lines()[-1][:30])
            assert json.loads(process.stdout.readline())["rejected"] == []
            file.write(folder / "t.jsonl")
            eventually(lambda: store.context("s").messages[-1]["content"] == "more")
        finally:
            process.terminate()


def test_export_and_import_move_a_ledger_to_another_store_and_back(db_url, cli, tmp_path, monkeypatch):
    urls = [f"sqlite:///{tmp_path}/first/ledger.db", db_url, f"sqlite:///{tmp_path}/last/ledger.db"]
    monkeypatch.setenv("TURNLEDGER_DB", urls[0])
    for name, file in eventful().items():
        assert cli("import", file.write(tmp_path / f"{name}.jsonl"), "--as", name).code == 0
    with Store(urls[0]) as first:
        with first.database.write() as connection:
            blank(connection, "pi", 5, 5)
        record(first, "pi", event("other", erasure={"seqs": [[5, 5]]}))
    exported = cli("export", "--all").out
    (dump := tmp_path / "dump.jsonl").write_text(exported)
    for url in urls[1:]:
        monkeypatch.setenv("TURNLEDGER_DB", url)
        assert cli("import", dump).code == 0
        assert cli("verify", "--all").code == 0
        assert cli("export", "--all").out == exported
    with Store(urls[0]) as first, Store(urls[1]) as second:
        assert stored(first) == stored(second)
        assert first.snapshots("codex") == second.snapshots("codex") != []
