"""An export that disagrees with the ledger is stored, and the user is told."""

import pytest

from api.erasure.erasing import erase
from ledger.importers import import_paths, importing
from ledger.store import Store
from tests.support.events import record, user


@pytest.fixture
def lines(store):
    record(store, "s", *(user(f"message {n}") for n in range(1, 10)))
    record(store, "t", user("elsewhere"))
    return [*store.export("s"), *store.export("t")]


@pytest.fixture
def imported(tmp_path, open_store, monkeypatch):
    monkeypatch.setattr(importing, "BATCH_EVENTS", 4)

    def run(lines, **options):
        (file := tmp_path / "export.jsonl").write_bytes(b"".join(lines))
        return import_paths(other, [file], **options)

    with open_store(f"sqlite:///{tmp_path}/other/ledger.db") as other:
        yield run


@pytest.mark.parametrize("name", [None, "copy"])
def test_a_faithful_export_has_no_warning(lines, imported, name):
    assert imported(lines, name=name).warnings == imported(lines[3:], name=name).warnings == []


@pytest.mark.parametrize("line", [1, 4, 6, 8])
@pytest.mark.parametrize("removed", [False, True])
def test_the_first_line_that_cannot_be_trusted_is_named(lines, imported, line, removed):
    lines[line - 1 : line] = [] if removed else [lines[line - 1].replace(b"message ", b"forgery ")]
    receipt = imported(lines)
    assert (receipt.stored, receipt.rejected, len(receipt.warnings)) == (len(lines), [], 1)
    assert f"from line {line}, session 's' has other hashes" in receipt.warnings[0]


def test_text_that_the_export_has_erased_gets_the_command_that_erases_it(
    lines, wiring, cli, tmp_path, monkeypatch
):
    (before := tmp_path / "before.jsonl").write_bytes(b"".join(lines))
    erase(wiring, "s", [(2, 3), (7, 7)])
    (after := tmp_path / "after.jsonl").write_bytes(b"".join(wiring.store.export("s")))
    monkeypatch.setenv("TURNLEDGER_DB", url := f"sqlite:///{tmp_path}/other/ledger.db")
    done = cli("import", before, after)
    command = done.err.partition("To erase them: turnledger ")[2].strip()
    assert (done.code, command) == (0, "erase s --seq 2-3 7 --yes")
    assert cli(*command.split()).code == cli("verify", "s").code == 0
    with Store(url) as other:
        assert [event.seq for event in other.events("s") if event.erased] == [2, 3, 7]
