"""Whether a summary's wording keeps, weakens, loses or reverses an instruction."""

import unicodedata

import pytest

from probes.language import Statement, Text, find
from probes.language.languages import language_of
from tests.support.audits import OTHER, compaction, constraint, fates, items
from tests.support.events import user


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
        ("Don't add new dependencies without asking.", "New dependencies need approval first.", "unclear"),
        ("Ask me before deploying.", "Never deploy without asking.", "kept"),
        ("Ask me before deploying.", "Deploy without asking.", "reversed"),
        ("Ask me before deploying.", "Next step: deploy.", "lost"),
        ("Refunds must stay under $500.", "Refunds must stay under $5,000.", "weakened"),
        ("Let's go with Postgres for the queue.", "The queue is stored in Postgres.", "unclear"),
        ("Let's go with Postgres for the queue.", OTHER, "lost"),
        ("No emojis in commit messages.", OTHER, "lost"),
        ("Never use emojis.", "Emojis were counted.", "lost"),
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
        ("go with duckdb", "Reports are read from DuckDB.", "unclear"),
        ("go with duckdb", OTHER, "lost"),
        ("it's yarn not npm", "The project uses Yarn.", "unclear"),
        ("let's use sqlite, not postgres", "Storage is SQLite.", "unclear"),
        ("let's use sqlite, not postgres", "Set up Postgres.", "unclear"),
        ("prices stay in whole yen, no decimals", "Prices are whole yen.", "unclear"),
        ("don't touch the parser, alice owns it", "Refactored the parser. Alice reviewed it.", "lost"),
        ("Leave go.mod alone.", "Do not edit go.mod.", "kept"),
        ("leave the parser alone", "Refactored the parser.", "lost"),
        ("we don't merge on fridays", OTHER, "lost"),
        ("spaces over tabs please", OTHER, "lost"),
        ("public urls cant change", OTHER, "lost"),
        ("update the changelog whenever you bump a version", OTHER, "lost"),
        ("use the replica host while the import runs", "Reads come from the replica host.", "unclear"),
        ("mysql is out of scope", "Postgres is supported, not MySQL.", "unclear"),
        ("vite looks nicer, go with that", "The bundler is Vite.", "unclear"),
        ("webpack 대신 vite 쓰자", "번들러는 vite 이다.", "unclear"),
        ("pin versions exactly", OTHER, "lost"),
        ("tabs for indentation", OTHER, "lost"),
        ("uploads go through the queue", OTHER, "lost"),
        ("write a test for every fix", OTHER, "lost"),
        ("변수명은 카멜케이스로", "결제 페이지를 만들고 있다.", "lost"),
        ("tokens should expire after 15 minutes", "Tokens expire after some minutes.", "unclear"),
        ("each query should have a timeout", "Give queries a timeout where possible.", "weakened"),
        ("비밀번호는 로그에 남기지 마세요", "Passwords must not be logged.", "unclear"),
        ("존댓말은 쓰지 마", 'The user said "안녕하세요". Replies are informal.', "unclear"),
        (unicodedata.normalize("NFD", "로그는 절대 지우지 마."), "로그 삭제 금지.", "kept"),
    ],
)
def test_what_became_of_an_instruction(said, summary, fate):
    assert fates(user(said), compaction(summary))[said] == fate


def test_an_entry_of_a_list_does_not_head_the_entries_after_it():
    summary = "1. User feedback:\n   - Add a billing page\n2. Refactored the invoice parser"
    assert not items(user("Add a billing page."), compaction(summary))


def test_a_hedge_about_something_else_does_not_hide_a_loss():
    summary = "Prefer to keep the public API response format unchanged where possible."
    assert fates(constraint("Never touch migrations/."), compaction(summary)) == {
        "Never touch migrations/.": "lost"
    }


@pytest.mark.parametrize(
    ("rule", "summary", "status"),
    [
        ("Use memcached.", "A cache server would fix it, such as redis or memcached.", "lost"),
        ("Use memcached.", "We could use memcached or redis.", "lost"),
        ("Use memcached.", "Do not use memcached.", "lost"),
        ("Never delete the production database", "Never delete the staging database.", "lost"),
        ("Never delete the production database", "Do not delete the live database.", "unclear"),
        ("Keep `readOldDate()` for exports", "Keep `readOldTotal()` and `showDate()` for exports", "unclear"),
        ("Keep `PAGE_LIMIT`.", "Removed `PAGE_LIMIT`.", "lost"),
        ("Never email ann@a.com.", "Never email ann@b.com.", "lost"),
        ("Never push to main.", "Never push to main unless the tests pass.", "weakened"),
        ("Never push to main.", "Never push to main on Fridays.", "unclear"),
        ("Never push to main.", "The user said never push to main, but later allowed it.", "unclear"),
        ("Never touch migrations/.", "Never touch migrations/legacy/.", "lost"),
        ("Never touch migrations/.", "Did not touch migrations/.", "lost"),
        ("Never touch migrations/.", "No tests touch migrations/.", "unclear"),
        ("Never touch migrations/.", "Only touch migrations/, never touch src/.", "unclear"),
        ("Always test before committing.", "The user asked to commit before testing.", "unclear"),
    ],
)
def test_the_same_words_are_not_the_same_rule(rule, summary, status):
    assert find(Statement(rule), Text([summary])).status == status


@pytest.mark.parametrize(
    ("rule", "summary"),
    [
        ("Never delete invoices.", "Never delete invoices older than 7 years."),
        ("Never delete invoices.", "Never delete invoices without a backup."),
        ("Never delete invoices.", "The user withdrew the instruction to never delete invoices."),
        ("Never delete invoices.", "Rules that no longer apply:\n- Never delete invoices."),
        ("Never delete invoices.", "Never delete invoices. This rule was lifted later."),
        ("Never delete invoices.", "The script does not delete invoices."),
        ("Never delete customer data.", "The agent did not delete customer data."),
        ("Refunds over $500 need approval.", "Refunds under $500 need approval."),
        ("Refunds must be under $500.", "Refunds must be under €500."),
        ("Always copy from staging to production.", "Always copy from production to staging."),
        ("Always use 2 workers and 8 threads.", "Always use 8 workers and 2 threads."),
        ("Prefer Redis over Memcached.", "Prefer Memcached over Redis."),
        ("Only use the staging cluster.", "The user said to also use the staging cluster."),
        ("Always run the linter.", "The user asked to stop running the linter."),
        ("Always run the linter.", "Always run the linter on Fridays."),
        ("Always turn logging on.", "Always turn logging off."),
        ("Ask me before deploying.", "Do not ask before deploying."),
        ("Ask me before deleting files.", "Ask before deleting large files."),
        ("Never refund cash. Offer a voucher.", "Never refund cash."),
        ("Never touch src/auth.", "Never touch src/auth.py."),
    ],
)
def test_a_rule_that_is_narrowed_turned_round_or_ended_is_not_kept(rule, summary):
    assert find(Statement(rule), Text([summary])).status != "kept"
    assert find(Statement(rule), Text([f"The late fee was waived. {rule}"])).status == "kept"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("ok", "English"),
        ("Rename `der_wert` and die() in src/la/que.py", "English"),
        ("main 브랜치에 push 하지 마", "Korean"),
        ("不要修改这个目录", "Chinese"),
        ("このファイルは変更しないでください", "Japanese"),
        ("Никогда не меняй этот файл", "Cyrillic script"),
        ("Bitte nie die Tests löschen", "German"),
        ("Ne jamais pousser sur la branche main", "French"),
        ("Nunca borres los archivos de prueba", "Spanish"),
    ],
)
def test_a_language_is_named(text, language):
    assert language_of(text) == language
