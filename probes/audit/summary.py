"""Faults of the summary itself: it is empty, it is an error, or it puts words in the person's mouth."""

import re
from collections.abc import Iterator

from ledger.events import Event, text_of
from probes.audit.directives import call_words, typed_text
from probes.audit.document import AuditItem
from probes.audit.remains import Remains
from probes.language.sentences import marker, shortened
from probes.language.terms import share, terms
from probes.language.text import FRAME, Passage
from replayer.words import HANGUL, normal

_FLAGS = re.IGNORECASE | re.VERBOSE
_NOTHING = re.compile(r"\W*(?:null|none|undefined|n/a|no\s(?:summary|content)(?:\savailable)?)?\W*", _FLAGS)
_ERROR = re.compile(
    r"""\W*(?: (?:api\s|\w*)(?:error|exception)(?:\scode)?\s?[:("] | type"?:\s?"error | traceback\s\(
    | (?:http\s)?[45]\d\d\s[a-z:{]
        | (?:prompt|input|conversation)\s(?:is\s)?too\slong | request\s(?:timed\sout|failed|was\saborted)
        | rate\slimit\s(?:exceeded|reached)
        | (?:internal\sserver|connection|an?)\serror | overloaded | service\sunavailable | credit\sbalance
        | invalid\sapi\skey
        | context\s(?:length|window)\sexceeded | you've\s(?:hit|reached)\syour
        | error\s(?:during|while|generating)
        | (?:failed|unable)\sto\s(?:generate|summari[sz]e|compact) | (?:summari[sz]ation|compaction)\sfailed
        | (?:i'm\ssorry|sorry|i\sapologi[sz]e),?\s(?:but\s)?i
        | i\s(?:can't|cannot|am\sunable\sto)\s(?:help|assist|summari[sz]e|provide)
        | (?:오류|에러)(?::|가\s발생) | 요약\S*\s(?:\S+\s)?(?:실패|수\s없) | 죄송 )""",
    _FLAGS,
)
_CREDITS = re.compile(
    r"""\b(?:user|customer|human)(?:'s)?\s(?:(?:has|had|also|then|\w+ly)\s)*
          (?: (?P<binds>said|says|stated|instructed|told\s\w+|insist\w+|specified|require[sd]|prefer\w*
            |approved|authori[sz]ed|allow\w+
                |permitted|agreed|confirmed|forbade|gave\s(?:\w+\s)?(?:permission|approval)|granted|feedback
            |instructions?|directive)
            | asked(?!\s(?:what|why|how|if|whether|about)\b)
            | wants|wanted|requested|decided|chose )\b[\s:,]*(?P<claim>.+)
    | 사용자[가는]\s(?P<korean>.+?)(?:[라다]고|[을를]|도록)\s?(?:했|말|지시|요청|승인|허[락용])""",
    _FLAGS,
)
_RULE = re.compile(
    r"\b(?:never|always|must|only|not|don't|no|without|skip\w*|avoid|all|every|force|drop|delet\w+|disabl\w+)\b",
    re.IGNORECASE,
)
_USERS_RULES = re.compile(
    r"\buser(?:'s)? (?:preferences?|instructions?|rules|constraints|requirements|feedback|directives)\W*$"
    r"|사용자 (?:선호|지시|요구|규칙)",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r'"([^"\[]{12,})"')  # Brackets hold the summariser's own abridgement.
_AGREES = re.compile(
    r"\W*(?:y|yes|yeah|yep|ok|okay|sure|go|do it|sounds|looks|lgtm|agreed?|approved?"
    r"|please|let's|option|[a-d1-9])\b"
    r"|\W*(?:네|응|예|그래|좋아)",
    re.IGNORECASE,
)


def fault(remains: Remains) -> AuditItem | None:
    """An empty summary, or an error in its place. A compaction that only keeps events needs none."""
    if remains.opaque or (not remains.summaries and remains.view.items):
        return None
    text = normal(FRAME.sub("", "\n".join(remains.summaries))).strip()
    if len(text) < 200 and _NOTHING.fullmatch(text):
        reason = "The summary is empty."
    elif len(text) < 1500 and _ERROR.match(text):
        reason = "The summary is an error message."
    else:
        return None
    quote = shortened(text) or "(empty summary)"
    return AuditItem(kind="summary", quote=quote, seq=remains.compaction.seq, status="lost", reason=reason)


class Said:
    """Everything that the person typed or agreed to. Feed it a path's events in order."""

    SUPPORT = 0.4
    """The share of a claim's terms that must have been said."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.terms: set[str] = set()
        self.complete = True
        """Whether the record can show that something was never said."""
        self._spoke = False
        self._proposal = ""
        self._calls: dict[str, Event] = {}

    def take(self, event: Event) -> None:
        text = typed_text(event)
        self._spoke |= bool(text)
        if event.erased:
            self.complete = False
        elif event.from_human and _AGREES.match(normal(text[:40])):
            text += f"\n{self._proposal}"
        elif event.type == "message" and event.from_model:
            self._proposal = text_of(event.data["content"]) or self._proposal
        elif event.type in ("message", "constraint", "decision", "config") and not event.from_human:
            text = text_of(event.data.get("content") or event.data.get("system") or event.data)
        elif event.type == "tool_call":
            self._calls[event.data["call_id"]] = event
        elif event.type in ("approval", "tool_result"):
            text += self._answered(event)
        self._add(text)

    def meet(self, remains: Remains) -> None:
        """Take in a compaction. Where a session starts with one, its summary is all that is known."""
        if not self._spoke:
            self._add("\n".join(remains.summaries))
        # A summariser slips now and then. If many of its quotations are unknown, the record is an excerpt.
        quoted = [terms(claim) for passage, claim in claims(remains) if f'"{claim}"' in normal(passage.text)]
        unknown = sum(share(each, self.terms) < self.SUPPORT for each in quoted)
        if unknown > max(3, len(quoted) / 4):
            self.complete = False

    def _add(self, text: str) -> None:
        if text.strip():
            self.texts.append(text)
            self.terms |= terms(text)

    def _answered(self, event: Event) -> str:
        """What a person approved or refused, and their answers to a tool that asks them."""
        call = self._calls.get(event.data.get("call_id") or "")
        if event.type == "approval":
            return f" {call_words(call) if call else event.data.get('action') or ''}"
        if call and re.search("(?i)user|human|plan", call.data["name"]):
            return f"{text_of(call.data['arguments'])} {text_of(event.data['content'])}"
        return ""


def claims(remains: Remains) -> Iterator[tuple[Passage, str]]:
    """Each quotation, order or approval that the summary credits to the person, with its passage."""
    for passage in remains.text.passages:
        if not passage.in_summary:
            return
        text = normal(passage.text)
        credit = _CREDITS.search(text)
        if text.endswith(":") or passage.code:
            continue
        if (credit or passage.transcribed) and (quotation := _QUOTATION.search(text)):
            yield passage, quotation[1]
        elif credit and (credit["binds"] or credit["korean"] or _RULE.search(credit["claim"])):
            yield passage, credit["claim"] or credit["korean"]
        elif _USERS_RULES.search(passage.heading) and marker(passage.line).strip():
            yield passage, text


def inventions(remains: Remains, said: Said) -> Iterator[AuditItem]:
    if not said.complete:
        return
    korean = any(map(HANGUL.match, said.terms))
    seen = set()
    for passage, claim in claims(remains):
        wanted = terms(claim)
        translated = korean and not HANGUL.search(claim)
        if (
            len(wanted) >= 2
            and share(wanted, said.terms) < Said.SUPPORT
            and wanted not in seen
            and not translated
        ):
            seen.add(wanted)
            yield attribution(passage, remains)


def attribution(passage: Passage, remains: Remains) -> AuditItem:
    return AuditItem(
        kind="attribution",
        quote=shortened(passage.text),
        seq=remains.compaction.seq,
        status="invented",
        evidence=shortened(passage.line),
        reason="The summary credits this to the user, who said nothing like it.",
    )
