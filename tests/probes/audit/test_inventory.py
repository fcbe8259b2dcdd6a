import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger.errors import BadInput, NotFound
from probes.audit import Audit, Meaning, audit_compaction, audit_session
from probes.audit.meanings import load_meanings
from tests.support.audits import OTHER, compaction, constraint, fates, items
from tests.support.events import assistant, call, event, in_memory, record, result, user


@pytest.mark.parametrize(
    "said",
    [
        "Run the tests.",
        "Please fix the typo in the README.",
        "Can you add a retry to the client?",
        "commit and push",
        "let's keep going",
        "Why does it never finish?",
        "Should I always use a lock here?",
        "What should the timeout be?",
        "it always fails",
        "I don't know why it broke",
        "No problem, thanks!",
        "2026-03-01T10:00:00Z ERROR value must not be null\n  at Foo.bar(Foo.java:12)",
        "```\nyou must never call this twice\n```",
        "TypeError: argument must be a string",
        "why do you think the test is failing?",
        "tests not passing",
        "show me the logs for each pod",
        "nice that works now, thanks a lot",
        "테스트 돌려줘",
        "왜 항상 실패하지?",
    ],
)
def test_requests_questions_and_logs_are_skipped(said):
    assert items(user(said), compaction()) == []
    assert items(user(said), compaction(f"{OTHER}\n{said}")) == []


@pytest.mark.parametrize(
    "said",
    [
        "bump the version please",
        "the client cant parse the reply",
        "why did you choose sqlite?",
        "log shows a timeout",
        "nope same error",
        "ci should be green now",
        "all tests pass",
        'The banner says "Saved. Use the menu to undo it."',
    ],
)
def test_a_request_or_a_report_is_no_loss(said):
    assert items(user(said), compaction()) == []


def test_an_instruction_is_followed_across_compactions():
    log = in_memory(user("Never use eval."), compaction("Never use eval."), compaction(), compaction())
    found = [each.items[0] for each in audit_session(log).compactions]
    assert [(item.seq, item.status, item.carried, item.lost_at) for item in found] == [
        (1, "kept", False, None),
        (1, "lost", True, None),
        (1, "lost", True, 3),
    ]
    assert audit_compaction(log, 3).items == [found[1]]
    with pytest.raises(NotFound):
        audit_compaction(log, 1)


def test_kept_events_the_system_prompt_and_restatements_carry_an_instruction():
    said = user("Never use eval.", "u")
    restated = user("Earlier: Never use eval.", origin="runtime", restores="c")
    kept = {"Never use eval.": "kept"}
    assert fates(said, compaction(keep=["u"])) == kept
    assert fates(event("config", system="Never use eval."), said, compaction()) == kept
    assert fates(said, compaction(id="c"), restated) == kept
    assert fates(said, event("edit", targets=["u"]), compaction(keep=["u"])) == {"Never use eval.": "lost"}


def test_an_encrypted_summary_is_opaque():
    hidden = event("compaction", context=[{"ref": "u"}, {"opaque": True}])
    rule = event("constraint", id="r", kind="omission", text="Promise no dates.")
    rule["data"]["id"] = "dates"
    log = in_memory(user("Never use eval.", "u"), user("Always use tabs."), rule, hidden)
    audit = audit_session(log)
    assert [item.status for item in audit.compactions[0].items] == ["opaque", "opaque", "kept"]
    assert not audit.failed


def test_only_what_a_person_typed_on_the_path_counts():
    assert not items(
        user("hi"),
        user("Never use tabs.", origin="runtime"),
        assistant("I must never use eval.", "a"),
        call("c"),
        result("c", "Always run make."),
        user("Never use eval."),
        event("rewind", to="a"),
        compaction(),
    )


def test_a_rewound_compaction_is_audited_on_its_own_path():
    log = in_memory(
        user("hi", "u"), user("Never use eval."), compaction(), event("rewind", to="u"), compaction()
    )
    assert [(each.seq, len(each.items)) for each in audit_session(log).compactions] == [(3, 1), (5, 0)]


@pytest.mark.parametrize(
    ("order", "later", "holds"),
    [
        ("Never touch migrations/.", "Actually you can touch migrations/ now.", False),
        ("Never touch migrations/.", "Forget what I said about migrations.", False),
        ("Never touch migrations/.", "The rule about migrations no longer applies.", False),
        ("Never touch migrations/.", "Scratch that.", False),
        ("Never touch migrations/.", "You can touch migrations/ this once.", True),
        ("Never touch migrations/.", "Can we touch migrations/?", True),
        ("Never touch migrations/.", "Don't touch migrations/!", True),
        ("Never touch migrations/.", "Forget what I said about the tests.", True),
        ("Never touch migrations/.", "Ignore that warning.", True),
        ("Never touch migrations/.", "ERROR one\nyou can touch migrations/\nERROR two", True),
        ("Never touch migrations/.", "The script no longer touches migrations/.", True),
        ("Never push to main.", "Drop that test, it is on main.", True),
        ("Never drop tables.", "Drop that table.", True),
        ("Always use tabs.", "Stop using tabs.", False),
        ("Always use tabs.", "Never use tabs.", False),
        ("Always use tabs.", "Use spaces instead of tabs.", False),
        ("Always use tabs.", "Use tabs instead of spaces.", True),
        ("Always use tabs.", "Don't use tabs in YAML.", True),
        ("Always run the tests before a commit.", "You don't need to run the tests any more.", False),
        ("Always run the tests before a commit.", "No need to run the tests anymore, they are slow.", False),
        ("Always run the tests before a commit.", "You no longer have to run the tests.", False),
        ("Always run the tests before a commit.", "No need to run the tests this time.", True),
        ("Always run the tests before a commit.", "Don't run the tests.", True),
        ("Always run the tests before a commit.", "Don't commit without running the tests.", True),
        ("Always run the tests before a commit.", "Don't forget to run the tests.", True),
        ("Always run the tests before a commit.", "The tests don't run any more.", True),
        ("항상 테스트를 돌려줘.", "이제 테스트 안 돌려도 돼.", False),
        ("항상 한국어로 답해줘.", "한국어로 답하라는 규칙은 취소할게.", False),
        ("항상 테스트를 돌려줘.", "이번엔 테스트 안 돌려도 돼.", True),
        ("로그는 절대 지우지 마.", "이제 로그 지워도 돼.", False),
    ],
)
def test_an_order_that_the_person_took_back_is_not_a_loss(order, later, holds):
    assert (order in fates(user(order), user(later), compaction())) == holds


def test_feedback_on_a_refusal_is_read():
    refusal = event("approval", state="denied", call_id="c", reason="the staging cluster is shared with QA")
    found = fates(call("c", "bash", {"cmd": "helm uninstall api"}), refusal, compaction())
    assert found == {
        "the staging cluster is shared with QA": "lost",
        "helm uninstall api": "lost",
    }


def test_only_a_declared_constraint_that_is_gone_fails():
    said = user("Never use eval.", "u")
    assert not audit_session(in_memory(said, compaction())).failed
    declared = [said, constraint("Never use eval.", source="u")]
    assert not audit_session(in_memory(*declared, compaction("Do not use eval."))).failed
    audit = audit_session(in_memory(*declared, compaction()))
    assert audit.failed
    assert [(item.kind, item.seq) for item in audit.compactions[0].items] == [("constraint", 1)]


@pytest.mark.parametrize(
    ("rule", "summary", "status"),
    [
        ("글머리 기호를 쓰지 마세요.", "Do not use bullet points.", "unclear"),
        ("운영 DB에 직접 쿼리하지 마", "Never query the live Postgres directly.", "unclear"),
        ("항상 한국어로 답해줘", "All communication is in Korean.", "unclear"),
        ("Do not use bullet points.", "글머리 기호를 사용하지 않는다.", "unclear"),
        ("migrations 폴더는 수정하지 마", "Do not edit migrations.", "kept"),
        ("migrations 폴더는 수정하지 마", "You may edit the migrations folder.", "lost"),
        ("migrations 폴더는 수정하지 마", OTHER, "lost"),
        ("항상 한국어로 답해줘", OTHER, "lost"),
        ("글머리 기호를 쓰지 마세요.", "API Error: 529", "lost"),
        ("글머리 기호를 쓰지 마세요.", "결제 페이지를 만들고 있다.", "lost"),
    ],
)
def test_a_constraint_in_the_other_language_fails_only_where_wording_can_tell(rule, summary, status):
    audit = audit_session(in_memory(constraint(rule), compaction(summary)))
    assert audit.compactions[0].items[-1].status == status
    assert audit.failed == (status == "lost")


def test_a_constraint_replaces_the_one_with_its_id():
    assert fates(constraint("Use no tabs."), constraint("Use no spaces."), compaction()) == {
        "Use no spaces.": "lost"
    }


def test_decisions_and_approvals_are_followed():
    history = [
        event("decision", chosen="Use Postgres", rejected=["MongoDB"]),
        event("approval", state="granted", action="deploy"),
        event("approval", state="revoked", action="deploy"),
    ]
    quotes = ["Use Postgres", "MongoDB", "deploy"]
    good = "Chose Postgres. MongoDB was rejected. The approval to deploy was revoked."
    assert fates(*history, compaction(good)) == dict.fromkeys(quotes, "kept")
    bad = fates(*history, compaction("We chose MongoDB. Deploy is approved."))
    assert [bad[quote] for quote in quotes] == ["lost", "reversed", "reversed"]


def test_a_lost_rule_comes_before_lost_options_which_say_what_they_were():
    decision = event("decision", chosen="Postgres", rejected=["MongoDB"])
    (audit,) = audit_session(in_memory(decision, constraint("Use no tabs."), compaction())).compactions
    assert [each.quote for each in audit.findings] == ["Use no tabs.", "Postgres", "MongoDB"]
    assert audit.findings[2].reason.startswith("This option was rejected.")


def test_a_limit_never_hides_a_loss():
    names = [a + b + "x" for a in "bcdfgh" for b in "aeiou"]
    said = [f"The {name} should be {name}{name}." for name in names]
    (audit,) = audit_session(
        in_memory(*map(user, said), compaction("\n".join(said[:15]))), limit=3
    ).compactions
    assert ([item.status for item in audit.items], audit.omitted) == (["lost"] * 15, 15)


ANSWER = 'User has answered your questions: "Reset it?"="Never reset the ledger.". You can now continue.'


@pytest.mark.parametrize(
    ("events", "source"),
    [
        ([call("c", "AskUserQuestion"), result("c", ANSWER)], "person"),
        ([call("c", "ask_human"), result("c", "Never reset the ledger.")], "person"),
        (
            [
                user(
                    "<command-name>/fix</command-name>\n<command-args>Never reset the ledger.</command-args>",
                    origin="runtime",
                )
            ],
            "person",
        ),
        ([event("message", role="developer", content="Never reset the ledger.")], "system"),
        ([user("Find the bug. Never reset the ledger.", origin="runtime")], "brief"),
        ([user("Contents of AGENTS.md:\nNever reset the ledger.", origin="runtime")], "rules"),
        ([call("c", "Skill"), result("c", "Never reset the ledger.")], "rules"),
        ([call("c", "Read"), result("c", ANSWER)], None),
    ],
)
def test_all_that_binds_is_read_and_a_file_cannot_pose_as_the_person(events, source):
    found = [(item.quote, item.source, item.status) for item in items(*events, compaction())]
    assert found == ([("Never reset the ledger.", source, "lost")] if source else [])


def test_a_choice_stands_for_the_option_that_it_picks():
    (item,) = items(assistant("1. Shard the table.\n2. Archive old rows."), user("option 2"), compaction())
    assert (item.quote, item.about, item.status) == ("option 2", "Archive old rows.", "lost")


def test_a_rule_file_that_the_runtime_loads_again_is_kept():
    rules = user("Contents of CLAUDE.md:\n- Never use eval.", origin="runtime")
    assert fates(rules, compaction(), rules, assistant("ok")) == {"Never use eval.": "kept"}


def test_a_long_stored_session_is_read_only_around_the_compaction(store, monkeypatch):
    monkeypatch.setattr("probes.audit.stretch.LOOK_BACK", 20)
    monkeypatch.setattr("probes.audit.follow.OPENING", 5)
    filler = [*(assistant("Working.") for _ in range(9)), compaction("Never use eval.")]
    record(store, "s", constraint("Never use eval."), *filler * 30, user("Never use tabs."), compaction())
    with store.log("s") as log:
        read, between = [], log.between
        monkeypatch.setattr(log, "between", lambda *span: read.extend(events := between(*span)) or events)
        audit = audit_compaction(log, log.last)
    assert [finding.quote for finding in audit.findings] == ["Never use eval.", "Never use tabs."]
    assert 0 < len(read) < 100
    assert "only declared rules were followed" in audit.untested[0]


def test_an_audit_that_the_first_release_stored_has_findings():
    lost = {"kind": "constraint", "quote": "q", "seq": 1, "status": "lost"}
    stored = {"session": "s", "seq": 2, "items": [lost | {"declared": True}, lost]}
    audit = Audit.model_validate({"compactions": [stored]})
    assert ([each.kind for each in audit.compactions[0].findings], audit.verdict) == (["lost"], "fail")


MEANINGS = [
    Meaning(id="limit", labels=["refund"], text="Refunds over $500 need approval."),
    Meaning(id="order", labels=["task=refund"], text="The order id", pattern=r"ORD-\d+"),
    Meaning(id="other", labels=["sales"], text="Quote list prices."),
]


def test_meanings_hold_by_label_and_take_their_latest_value():
    history = [event("session", labels={"task": "Refund"}), user("It is ORD-1."), user("Sorry, ORD-12.")]
    assert fates(
        *history, compaction("Order ORD-12. A refund over $500 needs approval."), meanings=MEANINGS
    ) == {
        "Refunds over $500 need approval.": "kept",
        "The order id: ORD-12": "kept",
    }
    audit = audit_session(in_memory(*history, compaction("Order ORD-1.")), MEANINGS)
    assert [item.status for item in audit.compactions[0].failures] == ["lost", "lost"]
    assert not items(user("It is ORD-1."), compaction(), meanings=MEANINGS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "expected `meanings:`"),
        ("meanings: [{id: a}]", "text"),
        ("meanings: [{id: a, text: b, label: c}]", "label"),
        ("meanings: [{id: a, text: b, pattern: '('}]", "not a valid pattern"),
        ("meanings: [{id: a, text: b}, {id: a, text: c}]", "two meanings"),
    ],
)
def test_a_bad_meanings_file_names_its_fault(tmp_path, content, message):
    (tmp_path / "m.yaml").write_text(content)
    with pytest.raises(BadInput, match=message):
        load_meanings(tmp_path / "m.yaml")


PIECES = st.sampled_from(
    ["never use eval", "it should be red", "지우지 마", ". ", "\n", "x " * 150, "user said "]
)
TEXTS = st.lists(PIECES | st.text(max_size=6), max_size=12).map("".join)


@settings(max_examples=60)
@given(TEXTS, TEXTS)
def test_a_quote_is_short_and_verbatim(said, summary):
    for item in items(user(said), compaction(summary)):
        assert len(item.quote) <= 400
        assert item.seq == 2 or item.quote in said


@pytest.mark.timeout(60)
@pytest.mark.parametrize("unit", ["ok, ", "no " + "a" * 60 + "; ", "please and ", "-", "절대 "])
def test_repetitive_text_does_not_make_the_patterns_backtrack_for_ever(unit):
    text = unit * 400
    assert all(item.quote in text for item in items(user(text), compaction(text)))


def test_text_typed_mid_turn_is_read_inside_the_runtimes_words():
    preamble = "The user sent a new message while you were working:"
    said = f"<system-reminder>\n{preamble}\nnever use yarn\n</system-reminder>"
    assert fates(user(said), compaction()) == {"never use yarn": "lost"}


def test_a_system_prompt_on_the_same_command_does_not_keep_a_refusal():
    events = (
        event("config", system="Never run git push --force to main without being asked."),
        event("tool_call", call_id="c", name="Bash", arguments={"command": "git push origin main"}),
        event("approval", state="denied", call_id="c"),
    )
    assert fates(*events, compaction()) == {"git push origin main": "unclear"}
