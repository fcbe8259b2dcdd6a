"""The check must find each thing that it looks for."""

import pytest

from ledger.store.rejects import Refusal, keep_rejects
from tests.faults.check import check
from tests.faults.events import event_of, session_of
from tests.support.tampering import tamper

ACKNOWLEDGED = {"a": {0, 4, 8}}


def sent(number, **fields):
    type, data = event_of("a", number)
    return {"session": session_of("a", number), "type": type, "data": data} | fields


@pytest.mark.parametrize(
    ("numbers", "problems"),
    [
        ([0, 4, 8], {}),
        ([0, 12, 4, 8], {}),  # 12 was never acknowledged, so its place is not promised.
        ([0, 8], {"lost": [("a", 4)]}),
        ([0, 4], {"lost": [("a", 8)]}),
        ([], {"lost": [("a", 0), ("a", 4), ("a", 8)]}),
        ([0, 4, 8, 4], {"duplicated": [("a", 4)]}),
        ([0, 4, 8, 12, 12], {"duplicated": [("a", 12)]}),
        ([0, 8, 4], {"reordered": [("a", 4)]}),
    ],
)
def test_lost_duplicated_and_reordered_events_are_found(store, numbers, problems):
    store.append(map(sent, numbers))
    assert check(store, ACKNOWLEDGED) == problems


def test_other_content_a_gap_a_reject_and_a_broken_chain_are_found(store):
    store.append([sent(0), sent(4, type="other"), sent(8, producer="p", n=3)])
    keep_rejects(store.database, [Refusal("key", "subject", None, "its object is missing", b"")])
    tamper(store, "UPDATE events SET id = 'another' WHERE seq = 3")
    assert check(store, ACKNOWLEDGED) == {
        "changed": [("a", 4)],
        "rejected": ["its object is missing"],
        "gaps": [("a-0", 2)],
        "broken": [("a-0", 3)],
    }
