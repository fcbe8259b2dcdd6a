"""Whose words a message holds, whichever tags are around them."""

import pytest

from tests.support.transcripts import Claude, Codex, only_session, said

WORDS = "Never edit the files in vendor/."


def origin(file, tmp_path):
    events = only_session(file.write(tmp_path / "s.jsonl")).events
    return next(event.data["origin"] for event in events if event.type == "message")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"<ide_opened_file>cart.py</ide_opened_file> {WORDS}", "human"),
        (f"<system-reminder>a</system-reminder>\n<ide_selection>b</ide_selection>\n{WORDS}", "human"),
        ("<ide_diagnostics>No errors.</ide_diagnostics>", "runtime"),
        ("<system-reminder>a</system-reminder>\n", "runtime"),
        ("<system-reminder>a</system-reminder><local-command-stdout>b</local-command-stdout>", "runtime"),
        ("<task-notification>done</task-notification>\nRead the output file.", "runtime"),
    ],
)
def test_claude_code(text, expected, tmp_path):
    file = Claude()
    file.user(text)
    assert origin(file, tmp_path) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<codex_internal_context source="goal">\nKeep going.\n</codex_internal_context>', "runtime"),
        ("<heartbeat>Still <b>there</b>?</heartbeat>\n", "runtime"),
        ("<div>Why is this not centred?</div>", "human"),
        (f"<error>Timeout</error> Why? {WORDS}", "human"),
        (f"<environment_context>cwd</environment_context>\n{WORDS}", "human"),
    ],
)
def test_codex(text, expected, tmp_path):
    file = Codex()
    file.user(text)
    assert origin(file, tmp_path) == expected


def test_a_codex_subagent_gets_its_tasks(tmp_path):
    file = Codex()
    for number in "12":
        file.item("agent_message", author="/root", content=[{"type": "input_text", "text": f"T{number}"}])
        file.assistant(f"A{number}")
    assert said(only_session(file.write(tmp_path / "s.jsonl")))[-4:] == ["T1", "A1", "T2", "A2"]
