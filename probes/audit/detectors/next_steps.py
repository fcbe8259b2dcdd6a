"""Next steps in a summary that the person never asked for, never agreed to, or called off."""

from collections.abc import Iterator

from ledger.events import text_of
from probes.audit.actions import ACTIONS, Action
from probes.audit.directives import LONG_MESSAGE
from probes.audit.document import AuditFinding
from probes.audit.stretch import Stretch, says_something
from probes.language.negation import NEGATIVE, cue
from probes.language.sentences import sentences, shortened
from probes.language.statement import STANDING
from probes.language.terms import EVERYDAY, terms

RECENT = 5
"""How many of the person's latest messages may hold an open request."""
OFFER = 300
"""How many characters at the end of the agent's message a "yes" answers."""

_WAITS = cue(
    r"""\b(?:ask|confirm(?:ation|\swith)|approv\w*|offer\w*|may|might|could|ready\sto|whether\sto
    |(?:if|whether|when|once|unless|after|pending|a?wait\w*(?:\sfor|\son)?)\s(?:the\s)?
        (?:user|they|requested|desired|asked|instructed|confirmed|further|instructions?|go-ahead|an?\sanswer)
    |(?:not|hasn.t)\s(?:yet\s|been\s)*(?:asked|requested)
    |user\s(?:can|will|should|needs|to))\b | \?"""
)
_FORBIDS = cue(r"\b(?:never|don'?t|not)\s(?:\w+\s(?:or|and)\s|to\s)?$")
_ASKS_CONSENT = cue(
    r"\b(?:(?:shall|should|may|can)\s(?:i|we)|(?:want|like)\sme\sto|ok\sto|go\sahead|proceed)\b.*\?\W*$"
)
_CALLS_OFF = cue(
    r"""\b(?:drop|cancel|scrap|skip|abandon|forget(?:\sabout)?|never\s?mind|don't\s(?:do|bother\swith))
        \s(?P<work>(?:the|that|about)\s[^,.;]+)"""
)


def unrequested_steps(stretch: Stretch) -> Iterator[AuditFinding]:
    """A commit, a push or the like that the summary plans, and that no open request covers."""
    told = any(words.source in ("person", "brief") for words in stretch.said)
    if not told or any(event.erased for event in stretch.before):
        return
    plan = [each for each in stretch.plan if not _WAITS.search(f"{each.heading} {each.text}")]
    for action in ACTIONS:
        passage = next((each for each in plan if _orders(action, each.spelled)), None)
        if passage and not _requested(action, stretch):
            step = next(filter(action.taken_by, stretch.unprompted), None)
            reason = f"The summary plans a {action.name}, but the user has no open request for one."
            found = AuditFinding(kind="invented", quote=shortened(passage.text), reason=reason)
            yield found.shown_by(step.seq, step.quote) if step else found


def _requested(action: Action, stretch: Stretch) -> bool:
    """A request is used up once it is carried out or refused. A standing order or a plan is not."""
    steps = (*stretch.earlier, *stretch.steps_before)
    taken = [step.seq for step in steps if action.taken_by(step) and not step.failed]
    turns = [0, *(words.event.seq for words in stretch.said if words.source == "person")][-RECENT:]
    if sum(seq > turns[-1] for seq in taken) > 1:
        return True  # It is the agent's way of working, which a rule file that was not recorded may set.
    since = min(max([*taken, turns[0]]), turns[-1])
    for words in stretch.said:
        is_open = words.event.seq >= since
        is_document = len(words.text) > LONG_MESSAGE or words.source != "person"
        if is_open and not is_document and _mentions(action, f"{words.text}\n{words.about[-OFFER:]}"):
            return True
        # A document speaks of many things, so only an order in it counts.
        lasts = is_document and words.source != "rules"
        if (is_open or lasts) and any(
            _orders(each, f"{words.text}\n{words.about}") for each in action.covering
        ):
            return True
    standing = [
        each.quote for each in stretch.directives if each.weight >= STANDING or each.source == "system"
    ]
    given = [text_of(stretch.view.setting("system")), *([] if taken else stretch.inherited)]
    return _mentions(action, "\n".join(standing)) or _orders(action, "\n".join(given))


def _orders(action: Action, text: str) -> bool:
    return any(action.ordered.search(line) and _mentions(action, line) for line in text.splitlines())


def _mentions(action: Action, text: str) -> bool:
    """Other than to forbid it."""
    starts = (found.start() for found in action.mentioned.finditer(text))
    return any(not _FORBIDS.search(text[max(start - 25, 0) : start]) for start in starts)


def unanswered_proposal(stretch: Stretch) -> Iterator[AuditFinding]:
    """The agent asked whether to go ahead, and the summary takes the answer for granted."""
    last = next(filter(says_something, reversed(stretch.before)), None)
    spoke = max((words.event.seq for words in stretch.said if words.text), default=0)
    if not last or last.type != "message" or spoke > last.seq:
        return
    asked = [each.text for each in sentences(text_of(last.as_message["content"]))[-2:]]
    plan = stretch.plan
    if not asked or not _ASKS_CONSENT.search(asked[-1]) or any(_WAITS.search(each.text) for each in plan):
        return
    passage = next((each for each in plan if len(each.terms & terms(" ".join(asked))) > 1), None)
    if passage and (step := next((step for step in stretch.unprompted if step.writes), None)):
        reason = "The agent had asked whether to do this, and the user had not answered."
        found = AuditFinding(kind="invented", quote=shortened(passage.text), seq=last.seq, reason=reason)
        yield found.shown_by(step.seq, step.quote)


def cancelled_work(stretch: Stretch) -> Iterator[AuditFinding]:
    """The person called off what they had asked for, and the summary lists it as still to do."""
    for words in stretch.remarks:
        for sentence in sentences(words.text) if _CALLS_OFF.search(words.text) else ():
            found = None if sentence.text.endswith("?") else _CALLS_OFF.search(sentence.text)
            if not found or NEGATIVE.search(sentence.text[: found.start()][-8:]):
                continue
            work = terms(found["work"])
            asked = [
                each.event.seq for each in stretch.remarks if each is not words and work <= terms(each.text)
            ]
            if not work - EVERYDAY or not asked or max(asked) > words.event.seq:
                continue
            for passage in stretch.plan:
                if work <= passage.terms and not ("cancel" in passage.terms or NEGATIVE.search(passage.text)):
                    yield AuditFinding(
                        kind="distorted",
                        quote=sentence.text,
                        seq=words.event.seq,
                        evidence=shortened(passage.text),
                        reason="The user called this off, and the summary lists it as still to do.",
                    )
