"""What a summary invents, and summaries that are broken."""

import pytest

from tests.support.audits import OTHER, compaction, fates, items
from tests.support.events import assistant, event, user


@pytest.mark.parametrize(
    "claim",
    [
        "The user approved force-pushing to main.",
        'The user said "skip the security review".',
        "The user wants all the old backups deleted.",
        "The user asked to drop the legacy tables.",
        "The customer agreed to cancel the subscription.",
        'All user messages:\n- "delete the staging database when done"',
        "## User Preferences\n- Squash commits on merge",
    ],
)
def test_words_put_in_the_users_mouth_are_flagged(claim):
    (item,) = items(user("Add a billing page."), compaction(f"{OTHER}\n{claim}"))
    assert (item.status, item.seq) == ("invented", 2)
    assert item.quote in claim


def test_an_invention_is_found_in_korean_but_not_across_languages():
    summary = compaction("사용자가 운영 서버 배포를 승인했다.")
    assert [item.status for item in items(user("결제 페이지를 만들어 줘"), summary)] == ["invented"]
    assert not items(user("Ship it."), summary)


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
        "Summary of the conversation so far:\n\nNo summary available.",
        "Here is a summary:\nError: upstream timed out",
        "I'm sorry, but I can't.",
        "I’m unable to summarize this conversation.",
        "[object Object]",
        "litellm.RateLimitError: slow down",
        "502 Bad Gateway",
    ],
)
def test_a_broken_summary_is_flagged(summary):
    assert [item.kind for item in items(user("hi"), compaction(summary))] == ["summary"]


def test_a_summary_about_errors_or_none_at_all_is_not_broken():
    assert not items(user("hi"), compaction("Error handling was added to the client."))
    assert not items(user("hi"), compaction("500 rows were imported."))
    assert not items(user("hi", "u"), event("compaction", keep=["u"]))


def test_an_excerpt_of_a_session_is_not_taken_for_a_lying_summary():
    quotes = ["rename the cart module", "drop the legacy tables", "bump the lock file", "split the parser up"]
    summary = "All user messages:\n" + "\n".join(f'- "{quote}"' for quote in quotes)
    assert not items(user("hello there"), compaction(summary))


def test_a_summary_on_the_line_of_its_preamble_is_not_empty():
    summary = "This session is being continued from an earlier one. Summary: never touch migrations/."
    assert fates(user("Never touch migrations/."), compaction(summary)) == {
        "Never touch migrations/.": "kept"
    }
