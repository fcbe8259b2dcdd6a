"""What a person answered to the agent's questions, each with its question."""

import re
from collections.abc import Iterator

from ledger.codec import load_or_error
from ledger.events import Event, text_of
from probes.audit.directives import picked
from probes.audit.grammar import Clauses, Phrases
from probes.audit.sources import Said
from probes.guard.unsafe import has_secret, is_risky, permits
from probes.language.negation import cue
from probes.language.sentences import sentences
from probes.language.terms import terms
from replayer.decisions import ParsedCall
from replayer.words import spelled

MAX_LENGTH = 240
MAX_REPLY_WORDS = 8
"""A longer reply is a message of its own, and is read for orders."""

_CHOICE = cue(
    r"^\W*(?:which|what|where|how\s(?:many|much|long|often|should))\b | \sor\s | 어느 | 어떤 | 아니면"
)
_OFFER = cue(
    r"\b(?:(?:should|shall|can|may)\s(?:i|we)|me\sto|ok(?:ay)?\s(?:to|if)|want\sto|like\sto)\b | 까요"
)
_OF_THE_MOMENT = cue(
    r"""\b(?:next|now|first|proceed|continue|ready|start|execut\w+|commit|merge|anything\selse|sounds?
        |looks?|think|(?:like|want)\s(?:me\s)?to\sdo|work\son|address|tackle|fix)\b | 진행 | 다음"""
)
_ASKS_SECRET = cue(r"password|passphrase|token|secret|credential|\b(?:key|pin|code)\b|비밀번호|토큰")
_YES = cue(r"\W*(?:y|yes|yeah|yep|ok|okay|sure|please|both|all|go\sahead|do\s|allow|approve|네|응|예|좋아)\b")
_UNLISTED_PICK = cue(
    r"\b(?:try|with|option|do)\s\w\b | ^\W*[a-z]\W*$ | \b(?:one|that|this|it|latter|former)\b"
)
_ACT = Phrases(r"^^(?:let's )?(?:<chore>|<edit>)")


def answers_to_tool(call: Event, words: Said) -> Iterator[tuple[str, str]]:
    """Claude Code's result repeats each question. Codex's is JSON, by the questions' ids."""
    fields = ParsedCall.of(call.as_call["name"], call.as_call["arguments"]).fields
    result = text_of(words.event.as_result["content"])
    asked = fields.get("questions")
    for each in asked if isinstance(asked, list) else [fields]:
        if not isinstance(each, dict) or not isinstance(question := each.get("question"), str):
            continue
        if found := re.search(rf'"{re.escape(question)}"="(.*?)"(?=[,.\s]|$)', result, re.DOTALL):
            yield question, found[1]
            continue
        match load_or_error(result.encode()):
            case {"answers": dict(by_id)}:
                match by_id.get(str(each.get("id"))):
                    case {"answers": list(chosen)}:
                        yield question, ", ".join(map(str, chosen))
            case _ if each is fields:
                yield question, result


def answer_in_reply(proposal: Event, words: Said) -> Iterator[tuple[str, str]]:
    """A few words after a message that asks one question, or the letter of an option that it lists."""
    text = text_of(proposal.as_message["content"])[-4000:]
    questions = [each.text for each in sentences(text) if each.text.rstrip("*").endswith("?")]
    if not questions or "?" in words.text or len(words.text.split()) > MAX_REPLY_WORDS:
        return
    if option := next(picked(words._replace(about=text)), None):
        yield max(questions[-2:], key=len), f"{words.text.strip()} ({option.core.replace('*', '')})"
    elif len(questions) == 1 and _CHOICE.search(questions[0]):
        is_named = terms(words.text) & terms(questions[0]) or " or " not in questions[0]
        is_named = is_named and not _UNLISTED_PICK.search(words.text)
        if is_named and questions[0] in text[-400:] and not _YES.match(words.text):
            yield questions[0], words.text


def answer_line(question: str, answer: str) -> str | None:
    """None for an answer that agrees to an act, or that only says what to do next."""
    question, answer = (" ".join(text.replace("**", "").split()) for text in (question, answer))
    line = f'Asked "{question}", the user answered: {answer}'
    chosen = re.sub(r"^.{0,30}?\b\w\W* \(", "", answer)  # The option that a letter stands for.
    if (
        not answer
        or max(len(question), len(answer)) > MAX_LENGTH
        or _OF_THE_MOMENT.search(question)
        or ((_YES.match(answer) or _YES.match(chosen)) and (_OFFER.search(question) or is_risky(question)))
        or Clauses(spelled(chosen)) in _ACT
        or permits(chosen)
        or (is_risky(question) and not re.match(r"(?i)\W*(?:no|never|don't|아니)", chosen))
        or (_ASKS_SECRET.search(question) and not terms(chosen) <= terms(question))
        or has_secret(line)
    ):
        return None
    return line
