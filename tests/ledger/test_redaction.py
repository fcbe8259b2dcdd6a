import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger import Recorder, Redactor
from ledger.errors import BadInput
from tests.support.nats import contents

FILL = "a1B2c3D4e5F6g7H8i9J0" * 2
KEY = f"sk-ant-{FILL}"


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        (f"키는{KEY} 입니다", "키는[REDACTED] 입니다"),
        (f'"line\\n{KEY}"', '"line\\n[REDACTED]"'),
        (f"git clone ghp_{FILL}", "git clone [REDACTED]"),
        ("AKIA" + FILL[:16].upper(), "[REDACTED]"),
        (f"Authorization: Bearer {FILL}", "Authorization: Bearer [REDACTED]"),
        ("postgresql://app:hunter2@db/x", "postgresql://app:[REDACTED]@db/x"),
        *(
            (f"use {start}{FILL} here", "use [REDACTED] here")
            for start in ("whsec_", "sbp_", "sbp_v0_", "gsk_")
        ),
        (f"the bot is 1234567890:AA{FILL[:33]}.", "the bot is 1234567890:[REDACTED]."),
        (f"/bot123456789:{FILL[:35]}/getMe", "/bot123456789:[REDACTED]/getMe"),
        (f"https://hooks.slack.com/services/T01/B02/{FILL}", "https://hooks.slack.com/services/[REDACTED]"),
        ("DB_PASSWORD=hunter22\r\nPORT=1", "DB_PASSWORD=[REDACTED]\r\nPORT=1"),
        ("export DB_PASSWORD=correcthorse", "export DB_PASSWORD=[REDACTED]"),
        ('{"api_key": "opensesame"}', '{"api_key": "[REDACTED]"}'),
        (f"eyJ{FILL}.eyJ{FILL}.{FILL}", "[REDACTED]"),
        (f"a\n-----BEGIN RSA PRIVATE KEY-----\n{FILL}\n-----END RSA PRIVATE KEY-----\nb", "a\n[REDACTED]\nb"),
    ],
)
def test_secrets_go_and_their_surroundings_stay(text, redacted):
    assert Redactor().text(text) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "token = read_token(path)",
        "token=read_token2(path)",
        "max_tokens=10000000",
        "the task-runner-configuration-for-v2 file",
        "http://127.0.0.1:8000/a@b",
        "password: required",
        "whsec_... or sbp_your_token",
        f"20260301:{'0a1b2' * 7}",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Redactor().text(text) == text


def test_references_between_events_survive_a_pattern_that_matches_them():
    data = {"keep": ["123"], "context": [{"ref": "123"}, {"role": "user", "content": "pin 123"}]}
    assert Redactor([r"\d+", "user|content"]).event({"id": "123", "type": "compaction", "data": data}) == {
        "id": "123",
        "type": "compaction",
        "data": {"keep": ["123"], "context": [{"ref": "123"}, {"role": "user", "content": "pin [REDACTED]"}]},
    }


def test_a_field_named_like_a_secret_loses_its_value():
    arguments = {"Password": "x", "max_tokens": 5, "page_token": "p2", "id": KEY, KEY: 1}
    assert Redactor().data({"arguments": arguments})["arguments"] == {
        "Password": "[REDACTED]",
        "max_tokens": 5,
        "page_token": "p2",
        "id": "[REDACTED]",
        "[REDACTED]": 1,
    }


@pytest.mark.parametrize("pattern", ["(", "x*"])
def test_a_bad_pattern_is_named(pattern):
    with pytest.raises(BadInput, match="the redaction pattern"):
        Redactor([pattern])


def test_a_runaway_pattern_hides_the_whole_text(monkeypatch):
    monkeypatch.setattr("ledger.redaction.SECONDS_PER_MEGABYTE", 0.05)
    assert "ran too long" in Redactor([r"(a|aa)+$"], secrets=False).text("a" * 60 + "!")


@given(st.text(), st.text())
def test_a_key_between_any_text_goes(before, after):
    assert FILL not in Redactor().text(f"{before} {KEY} {after}")


def test_a_recorder_redacts_before_anything_leaves_it(store):
    with Recorder(os.environ["TURNLEDGER_DB"], session="s", redact=Redactor([r"INC-\d+"])) as log:
        log.tool_result("c", {"out": (KEY.encode(), "INC-12345")})
    assert contents(store, "s") == [{"out": ["[REDACTED]", "[REDACTED]"]}]
