import pytest

from ledger.store.verify import take_checkpoint, verify
from tests.support.events import event, record, user
from tests.support.tampering import blank, tamper

IN_S = "WHERE session = 's' AND"
CUT_TAIL = (
    f"DELETE FROM events {IN_S} seq > 3",
    f"UPDATE sessions SET events = 3, hash = (SELECT hash FROM events {IN_S} seq = 3) WHERE id = 's'",
)


@pytest.fixture
def ledger(any_store):
    record(any_store, "s", *(user(f"message {n}") for n in range(1, 6)))
    record(any_store, "t", user("one", "u"), user("two"), event("compaction", summary="short", keep=["u"]))
    return any_store


def broken(store, checkpoint=None):
    result = verify(store, checkpoint=checkpoint)
    assert result.ok == (not result.broken)
    return [(found.session, found.seq) for found in result.broken]


def erase(store, first, last):
    with store.database.write() as connection:
        blank(connection, "s", first, last)


@pytest.mark.parametrize(
    ("statements", "where"),
    [
        ([], None),
        ([f"UPDATE events SET data = (SELECT data FROM events {IN_S} seq = 1) {IN_S} seq = 3"], ("s", 3)),
        ([f"UPDATE events SET type = 'other' {IN_S} seq = 2"], ("s", 2)),
        ([f"UPDATE events SET received = '2020-01-01T00:00:00Z' {IN_S} seq = 4"], ("s", 4)),
        ([f"DELETE FROM events {IN_S} seq = 2"], ("s", 2)),
        ([f"DELETE FROM events {IN_S} seq = 5"], ("s", 5)),
        (
            [f"UPDATE events SET seq = {new} {IN_S} seq = {old}" for old, new in [(2, 9), (3, 2), (9, 3)]],
            ("s", 2),
        ),
        (CUT_TAIL[1:], ("s", 3)),
        (["DELETE FROM sessions WHERE id = 's'"], ("s", 1)),
        (['UPDATE snapshots SET "after" = "before"'], ("t", 3)),
        (["DELETE FROM snapshots"], ("t", 3)),
    ],
)
def test_tampering_is_found_at_its_first_event(ledger, statements, where):
    tamper(ledger, *statements)
    assert broken(ledger) == ([where] if where else [])


def test_sqlite_data_that_was_rewritten_as_text_is_found(store):
    record(store, "s", user("pay 10"))
    tamper(store, "UPDATE events SET data = replace(data, '10', '99')")
    assert broken(store) == [("s", 1)]


def test_blanked_data_needs_a_later_erasure_record(ledger):
    record(ledger, "s", event("other", erasure={"seqs": [[7, 7]]}), user("after the record"))
    erase(ledger, 2, 4)
    assert broken(ledger) == [("s", 2)]
    record(ledger, "s", event("other", erasure={"seqs": [[2, 2], "junk", [3], [4, 4]]}))
    assert broken(ledger) == [("s", 3)]
    record(ledger, "s", event("other", erasure={"seqs": [[3, 3]]}))
    assert broken(ledger) == []
    erase(ledger, 7, 7)
    assert broken(ledger) == [("s", 7)]


def test_a_checkpoint_holds_while_the_ledger_grows_and_is_erased(ledger):
    checkpoint = take_checkpoint(ledger)
    erase(ledger, 1, 5)
    record(ledger, "s", event("other", erasure={"seqs": [[1, 5]]}))
    record(ledger, "new", user("hello"))
    assert broken(ledger, checkpoint) == []


def test_only_a_checkpoint_finds_a_cut_tail_or_a_rewritten_chain(ledger):
    checkpoint = take_checkpoint(ledger)
    tamper(ledger, *CUT_TAIL)
    assert (broken(ledger), broken(ledger, checkpoint)) == ([], [("s", 4)])
    record(ledger, "s", user("forged 4"), user("forged 5"))
    assert (broken(ledger), broken(ledger, checkpoint)) == ([], [("s", 1)])
    tamper(ledger, "DELETE FROM events WHERE session = 's'", "DELETE FROM sessions WHERE id = 's'")
    assert (broken(ledger), broken(ledger, checkpoint)) == ([], [("s", 1)])
