"""Real sessions from public repositories."""

import csv
import random
from collections import Counter

import pytest

from ledger.importers import import_paths, read_sessions
from ledger.responses import points
from tests.support.services import SHARED, need_shared
from tests.support.transcripts import assert_every_context_sendable, stored

TABLE = SHARED / "corpus/expected.tsv"
ROWS = (
    list(csv.DictReader(TABLE.read_text().splitlines(), delimiter="\t"))
    if TABLE.exists()
    else [{"file": "absent"}]
)
COUNTED = ("tool_call", "tool_result", "compaction")


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_a_real_file_gives_its_counts_and_sendable_contexts_and_the_same_events_in_steps(
    row, store, tmp_path
):
    source = need_shared(f"corpus/{row['file']}")
    logs = read_sessions(source)
    counts = Counter(event.type for log in logs for event in log.events)
    assert [counts[type] for type in COUNTED] == [int(row[type]) for type in COUNTED]
    for log in logs:
        assert_every_context_sendable(log, step=80)

    raw, growing = source.read_bytes(), tmp_path / source.name
    for cut in (*sorted(random.Random(0).sample(range(2, len(raw)), 4)), len(raw)):
        growing.write_bytes(raw[:cut])
        import_paths(store, [growing])
    assert stored(store) == {log.session: [event[:6] for event in log.events] for log in logs}
    again = import_paths(store, [source])
    assert (again.stored, again.rejected) == (0, [])


@pytest.mark.conformance
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_every_branch_point_of_a_real_file_is_sendable_in_every_history(row):
    for log in read_sessions(need_shared(f"corpus/{row['file']}")):
        assert_every_context_sendable(log)


def test_the_airline_episodes():
    logs = read_sessions(need_shared("corpus/openai-chat/airline.jsonl"))
    found = [point for log in logs for point in points(log.events)]
    assert (len(logs), len(found), sum(len(point.calls) for point in found)) == (80, 1093, 514)
    for log in logs:
        assert_every_context_sendable(log, step=10)
