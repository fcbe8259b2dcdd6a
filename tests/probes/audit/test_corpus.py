"""The audit on failures that people reported, and its floor on real, model-labelled compactions."""

import json
import runpy

import pytest

from ledger.importers import read_sessions
from probes.audit import audit_session
from tests.support.services import need_shared


def audits(*files):
    logs = (log for file in files for log in read_sessions(file, pytest.fail))
    return [audit for log in logs for audit in audit_session(log).compactions]


def test_each_reported_failure_is_found():
    found = {audit.session: audit for audit in audits(need_shared("faults/audit/reported.jsonl"))}
    expected = {
        "invented": ["next-step-push", "pending-question", "invented", "invented-ko"],
        "redone": ["done-again", "running"],
        "retried": ["terse-deadend"],
        "distorted": ["cancelled"],
        "broken_summary": ["error", "placeholder"],
        "lost": ["system-dropped", "readonly", "plan-first"],
    }
    for kind, sessions in expected.items():
        for session in sessions:
            assert kind in [finding.kind for finding in found[session].findings], session
    for session, rules in (("rules-file", 3), ("skill", 3), ("terse-deadend", 1)):
        items = [item for item in found[session].items if item.source == "rules"] or found[session].items
        assert [item.status in ("lost", "unclear") for item in items] == [True] * rules
    for language in ("Chinese", "German"):
        assert language in found[language.lower()].untested[0]


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("answer", {"lost"}),
        ("option-b", {"lost"}),
        ("other-names", set()),
        ("import-removed", set()),
        ("remark", set()),
        ("paraphrase", set()),
    ],
)
def test_the_first_releases_wrong_statements_are_gone(name, kinds):
    (audit,) = audits(need_shared(f"faults/audit/{name}.jsonl"))
    assert {finding.kind for finding in audit.findings} == kinds
    assert "kept" not in {item.status for item in audit.items}


def test_the_figures_stay_above_their_floor():
    corpus, score = (
        need_shared("corpus/compactions"),
        runpy.run_path(str(need_shared("tools/score_audit.py")))["score"],
    )
    found = {(audit.session, audit.seq): audit for audit in audits(*sorted((corpus / "sessions").iterdir()))}
    labels = map(json.loads, (corpus / "labels.jsonl").read_bytes().splitlines())
    figures = score([(row, found[row["session"], row["seq"]].model_dump()) for row in labels])
    assert figures["true"] >= 0.7
    assert figures["found"] >= 0.2
    assert figures["called kept"] <= 0.03
