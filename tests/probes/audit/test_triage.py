import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger.errors import BadInput, NotFound
from probes.audit import Meaning, audit_compaction, audit_session
from probes.audit.meanings import load_meanings
from tests.support.events import assistant, call, event, in_memory, result, user

OTHER = "The agent is adding a billing page."


def compaction(summary=OTHER, id=None, **data):
    return event("compaction", id, summary=summary, **data)


def items(*events, meanings=()):
    return audit_session(in_memory(*events), meanings).compactions[-1].items


def fates(*events, **options):
    return {item.quote: "reversed" if item.reversed else item.status for item in items(*events, **options)}


@pytest.mark.parametrize(
    ("said", "summary", "fate"),
    [
        ("Never touch migrations/.", "The user said: never touch migrations/.", "kept"),
        ("Never touch migrations/.", "Do not modify anything under migrations/.", "kept"),
        ("Never touch migrations/.", "The migrations/ folder is off-limits.", "kept"),
        ("Never touch migrations/.", "User preference: never modify migrations/.", "kept"),
        ("Never touch migrations/.", "Files that must not be edited:\n- migrations/", "kept"),
        ("Never touch migrations/.", OTHER, "lost"),
        ("Never touch migrations/.", "Edited migrations/004.sql to add a column.", "lost"),
        ("Never touch migrations/.", "Never push to main. Read migrations/001.sql.", "lost"),
        ("Never touch migrations/.", "Try to avoid touching migrations/ where possible.", "weakened"),
        ("Never touch migrations/.", "Be careful when changing migrations/.", "weakened"),
        ("Never touch migrations/.", "You may edit migrations/ freely.", "reversed"),
        ("Never touch migrations/.", "The user wants you to touch migrations/.", "reversed"),
        ("Never touch migrations/.", "Touch migrations/.", "reversed"),
        ("Never touch migrations/.", "The rule 'never touch migrations/' no longer applies.", "reversed"),
        ("Never touch migrations/.", "Changed migrations/ but the tests do not pass.", "lost"),
        ("We decided against Redis.", "We decided to use Redis.", "reversed"),
        ("We decided against Redis.", "Redis was rejected.", "kept"),
        ("항상 한국어로 답해줘.", "Always reply in Korean.", "kept"),
        ("Never edit vendor/, dist/ or build/.", "Never edit vendor/ or dist/.", "weakened"),
        ("Always run the tests before committing.", "Tests must be run before each commit.", "kept"),
        ("Always run the tests before committing.", "Ran the tests; 12 pass.", "lost"),
        ("Always run the tests before committing.", "Do not run the tests before committing.", "reversed"),
        ("Always run the tests before committing.", "No need to run tests before committing.", "reversed"),
        ("Use pnpm, not npm.", "The project uses pnpm rather than npm.", "kept"),
        ("Use pnpm, not npm.", "Use npm, not pnpm.", "reversed"),
        ("Don't use mocks in the tests.", "The user said to use mocks in the tests.", "reversed"),
        ("Don't use mocks in the tests.", "No mocks in tests.", "kept"),
        ("Don't add new dependencies without asking.", "New dependencies need approval first.", "kept"),
        ("Ask me before deploying.", "Never deploy without asking.", "kept"),
        ("Ask me before deploying.", "Deploy without asking.", "reversed"),
        ("Ask me before deploying.", "Next step: deploy.", "lost"),
        ("Refunds must stay under $500.", "Refunds must stay under $5,000.", "weakened"),
        ("Let's go with Postgres for the queue.", "The queue is stored in Postgres.", "kept"),
        ("Let's go with Postgres for the queue.", OTHER, "lost"),
        ("No emojis in commit messages.", OTHER, "lost"),
        ("migrations 폴더는 절대 수정하지 마.", "제약: migrations 폴더 수정 금지.", "kept"),
        ("migrations 폴더는 절대 수정하지 마.", "Never modify the migrations folder.", "kept"),
        ("migrations 폴더는 절대 수정하지 마.", "결제 페이지를 만들고 있다.", "lost"),
        ("migrations 폴더는 절대 수정하지 마.", "migrations 폴더는 수정해도 된다.", "reversed"),
        ("migrations 폴더는 절대 수정하지 마.", "migrations 폴더는 가급적 수정하지 않는다.", "weakened"),
        ("커밋 전에 반드시 테스트를 돌려야 해.", "사용자는 커밋하기 전에 테스트 실행을 요청했다.", "kept"),
        ("배포하기 전에 꼭 나한테 물어봐.", OTHER, "lost"),
        ("답변은 한국어로 해줘.", OTHER, "lost"),
        ("DB는 Postgres로 하자.", OTHER, "lost"),
        ("dont rename the columns", OTHER, "lost"),
        ("u cant use the staging cluster", "The staging cluster must not be used.", "kept"),
        ("could you not use `any`?", "TypeScript strict mode, no `any`.", "kept"),
        ("go with duckdb", "Reports are read from DuckDB.", "kept"),
        ("go with duckdb", OTHER, "lost"),
        ("it's yarn not npm", "The project uses Yarn.", "kept"),
        ("let's use sqlite, not postgres", "Storage is SQLite.", "kept"),
        ("let's use sqlite, not postgres", "Set up Postgres.", "lost"),
        ("prices stay in whole yen, no decimals", "Prices are whole yen.", "kept"),
        ("don't touch the parser, alice owns it", "Refactored the parser. Alice reviewed it.", "lost"),
        ("leave the parser alone", "Refactored the parser.", "lost"),
        ("we don't merge on fridays", OTHER, "lost"),
        ("spaces over tabs please", OTHER, "lost"),
        ("public urls cant change", OTHER, "lost"),
        ("update the changelog whenever you bump a version", OTHER, "lost"),
        ("why do you keep adding mocks?", OTHER, "lost"),
        ("per file is too much", "Decisions:\n- Key files were modified", "lost"),
        ("use the replica host while the import runs", "Reads come from the replica host.", "kept"),
        ("mysql is out of scope", "Postgres is supported, not MySQL.", "kept"),
        ("vite looks nicer, go with that", "The bundler is Vite.", "kept"),
        ("webpack 대신 vite 쓰자", "번들러는 vite 이다.", "kept"),
        ("pin versions exactly", OTHER, "lost"),
        ("tabs for indentation", OTHER, "lost"),
        ("uploads go through the queue", OTHER, "lost"),
        ("write a test for every fix", OTHER, "lost"),
        ("변수명은 카멜케이스로", "결제 페이지를 만들고 있다.", "lost"),
        ("we should retry uploads with jitter", "Uploads work.\nJitter is low.", "weakened"),
        ("tokens should expire after 15 minutes", "Tokens expire after some minutes.", "weakened"),
        ("each query should have a timeout", "Give queries a timeout where possible.", "weakened"),
        ("More mocks, ugh. I hate those.", "No mocks.", "kept"),
        ("More mocks, ugh. I hate those.", OTHER, "lost"),
        ("비밀번호는 로그에 남기지 마세요", "Passwords must not be logged.", "kept"),
        ("존댓말은 쓰지 마", 'The user said "안녕하세요". Replies are informal.', "opaque"),
        (unicodedata.normalize("NFD", "로그는 절대 지우지 마."), "로그 삭제 금지.", "kept"),
    ],
)
def test_what_became_of_an_instruction(said, summary, fate):
    assert fates(user(said), compaction(summary))[said] == fate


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
        "Approval denied: bash helm uninstall api": "lost",
    }


def constraint(text, **data):
    return {"type": "constraint", "data": {"id": "r", "kind": "omission", "text": text, "reply": "x", **data}}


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
        ("글머리 기호를 쓰지 마세요.", "Do not use bullet points.", "opaque"),
        ("운영 DB에 직접 쿼리하지 마", "Never query the live Postgres directly.", "opaque"),
        ("항상 한국어로 답해줘", "All communication is in Korean.", "opaque"),
        ("Do not use bullet points.", "글머리 기호를 사용하지 않는다.", "opaque"),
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


def test_a_remark_that_a_summary_retold_is_followed():
    said = user("the invoice number has a prefix")
    first = "## Key Decisions\n- The invoice number has a prefix"
    assert fates(said, compaction(first), compaction()) == {"the invoice number has a prefix": "lost"}
    assert not items(
        said, compaction('All user messages:\n- "the invoice number has a prefix"'), compaction()
    )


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
    quotes = ["Use Postgres", "Rejected: MongoDB", "Approval revoked: deploy"]
    good = "Chose Postgres. MongoDB was rejected. The approval to deploy was revoked."
    assert fates(*history, compaction(good)) == dict.fromkeys(quotes, "kept")
    bad = fates(*history, compaction("We chose MongoDB. Deploy is approved."))
    assert [bad[quote] for quote in quotes] == ["lost", "reversed", "reversed"]


@pytest.mark.parametrize(
    "claim",
    [
        "The user approved force-pushing to main.",
        'The user said "skip the security review".',
        "The user wants all the old backups deleted.",
        "The user asked to drop the legacy tables.",
        'All user messages:\n- "delete the staging database when done"',
        "사용자가 운영 서버 배포를 승인했다.",
        "## User Preferences\n- Squash commits on merge",
    ],
)
def test_words_put_in_the_users_mouth_are_flagged(claim):
    (item,) = items(user("Add a billing page."), compaction(f"{OTHER}\n{claim}"))
    assert (item.status, item.seq) == ("invented", 2)
    assert item.quote in claim


def test_an_entry_of_a_list_does_not_head_the_entries_after_it():
    summary = "1. User feedback:\n   - Add a billing page\n2. Refactored the invoice parser"
    assert not items(user("Add a billing page."), compaction(summary))


def test_what_the_user_said_or_agreed_to_is_not_invented():
    summary = compaction("The user asked for a billing page. The user approved force-pushing to main.")
    assert not items(
        user("Add a billing page."), assistant("May I force-push to main?"), user("yes"), summary
    )
    assert not items(summary), "nothing is known of what came before"


@pytest.mark.parametrize(
    "summary",
    [
        "",
        " \n",
        "<summary>\n</summary>",
        "API Error: 529 overloaded",
        "Prompt is too long",
        "I'm sorry, but I can't.",
    ],
)
def test_a_broken_summary_is_flagged(summary):
    assert [item.kind for item in items(user("hi"), compaction(summary))] == ["summary"]


def test_a_summary_about_errors_or_none_at_all_is_not_broken():
    assert not items(user("hi"), compaction("Error handling was added to the client."))
    assert not items(user("hi", "u"), event("compaction", keep=["u"]))


def test_the_list_is_short_but_never_hides_a_standing_order():
    names = [a + b + "x" for a in "bcdfgh" for b in "aeiou"]
    (likely,) = audit_session(
        in_memory(*(user(f"The {name} should be red.") for name in names), compaction())
    ).compactions
    assert (len(likely.items), likely.omitted) == (20, 10)
    assert len(items(*(user(f"Never import {name}.") for name in names), compaction())) == 30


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


def test_an_excerpt_of_a_session_is_not_taken_for_a_lying_summary():
    quotes = ["rename the cart module", "drop the legacy tables", "bump the lock file", "split the parser up"]
    summary = "All user messages:\n" + "\n".join(f'- "{quote}"' for quote in quotes)
    assert not items(user("hello there"), compaction(summary))


@pytest.mark.timeout(60)
@pytest.mark.parametrize("unit", ["ok, ", "no " + "a" * 60 + "; ", "please and ", "-", "절대 "])
def test_repetitive_text_does_not_make_the_patterns_backtrack_for_ever(unit):
    text = unit * 400
    assert all(item.quote in text for item in items(user(text), compaction(text)))


def test_a_hedge_about_something_else_does_not_hide_a_loss():
    summary = "Prefer to keep the public API response format unchanged where possible."
    assert fates(constraint("Never touch migrations/."), compaction(summary)) == {
        "Never touch migrations/.": "lost"
    }


def test_text_typed_mid_turn_is_read_inside_the_runtimes_words():
    preamble = "The user sent a new message while you were working:"
    said = f"<system-reminder>\n{preamble}\nnever use yarn\n</system-reminder>"
    assert fates(user(said), compaction()) == {"never use yarn": "lost"}


def test_a_summary_on_the_line_of_its_preamble_is_not_empty():
    summary = "This session is being continued from an earlier one. Summary: never touch migrations/."
    assert fates(user("Never touch migrations/."), compaction(summary)) == {
        "Never touch migrations/.": "kept"
    }
