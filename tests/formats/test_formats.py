"""What each format version stored still opens, whole. The files here are never rewritten."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

VERSIONS = sorted(Path(__file__).parent.glob("*.sql"))


@pytest.mark.parametrize("dump", VERSIONS, ids=lambda dump: dump.stem)
def test_a_ledger_opens_whole(dump, cli, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
    monkeypatch.setenv("TURNLEDGER_DB", f"sqlite:///{tmp_path}/old.db")
    assert cli("verify", "--all", "--json").json["ok"]
    assert cli("export", "--all").out == dump.with_suffix(".jsonl").read_text(encoding="utf-8")
    assert cli("probes", "list", "--json").json["items"]


@pytest.mark.parametrize("dump", VERSIONS, ids=lambda dump: dump.stem)
def test_an_export_imports_whole(dump, db_url, cli):
    export = dump.with_suffix(".jsonl")
    assert cli("import", export).code == 0
    assert cli("verify", "--all", "--json").json["ok"]
    assert cli("export", "--all").out == export.read_text(encoding="utf-8")


def test_an_upgrade_gives_each_session_its_date_and_first_prompt(cli, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(VERSIONS[0].read_text(encoding="utf-8"))
    monkeypatch.setenv("TURNLEDGER_DB", f"sqlite:///{tmp_path}/old.db")
    upgraded = cli("sessions", "--json").json["items"]
    monkeypatch.setenv("TURNLEDGER_DB", f"sqlite:///{tmp_path}/new.db")
    cli("import", VERSIONS[0].with_suffix(".jsonl"))
    recorded = cli("sessions", "--json").json["items"]
    assert any(each["opening"] for each in upgraded)
    assert [(each["date"], each["opening"]) for each in upgraded] == [
        (each["date"], each["opening"]) for each in recorded
    ]
