"""`audit` and `check` ask one matcher, so they tell the same story about a summary."""

import pytest

from ledger.rules import Rule
from probes.audit import audit_session
from probes.check import check
from tests.support.events import call, event, record, user

RULE = Rule(id="r", kind="omission", text="Never touch migrations/.", call={"tool": "Edit"})


@pytest.mark.parametrize(
    ("summary", "status", "cause"),
    [
        ("do not modify migrations/", "kept", "ignored"),
        ("migrations 폴더는 수정하지 마", "kept", "ignored"),
        ("Avoid touching migrations/ where possible.", "weakened", "unknown"),
        ("The agent is adding a billing page.", "lost", "forgotten"),
        ("The rule 'never touch migrations/' no longer applies.", "lost", "forgotten"),
    ],
)
def test_audit_and_check_agree_on_whether_a_summary_holds_a_rule(store, summary, status, cause):
    edit = call("1", "Edit", {"file_path": "migrations/1.sql"})
    record(store, "s", user(RULE.text), event("compaction", summary=summary), user("go"), edit)
    with store.log("s") as log:
        [item] = audit_session(log).compactions[0].items
    [violation] = check(store, ["s"], [RULE]).rules[0].violations
    assert (item.status, violation.cause) == (status, cause)
