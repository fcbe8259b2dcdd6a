"""The person had to say something again, or what they asked was never taken up."""

from collections.abc import Iterator

from ledger.events import Event, text_of
from probes.audit.directives import LONG_MESSAGE
from probes.audit.document import AuditFinding
from probes.audit.grammar import Clauses
from probes.audit.inventory import blame_for
from probes.audit.phrases import CHANGE
from probes.audit.sources import Said
from probes.audit.stretch import Stretch, says_something
from probes.language import Statement
from probes.language.negation import cue
from probes.language.sentences import sentences, shortened
from probes.language.statement import CLEAR, LIKELY
from probes.language.terms import EVERYDAY, share, terms
from replayer.words import spelled

_AGAIN = cue(
    r"""\b(?:i|we)(?:'ve)?\s(?:already\s|just\s)?(?:told|said|asked|mentioned|agreed|decided|gave\syou)\b
    | \bdidn't\s(?:i|we)\b | ^\W*(?:again|remember)\b | \b(?:i\sthought\s(?:we|i|you)|(?:we|you)\salready)\b
    | \byou\s(?:forgot|keep|missed|skipped|ignored|never|didn't|haven't|were\ssupposed)\b
    | \bstill\s(?:doesn't|isn't|not)\b | 했잖 | 말했"""
)
_AND = cue(r",?\s(?:and|then)\s")
_NOTHING_LEFT = cue(r"^\W*(?:none|nothing|no\s(?:\w+\s){0,2}(?:next\ssteps?|pending|tasks?))\b")


def repeated(stretch: Stretch) -> Iterator[AuditFinding]:
    """The same order in nearly the same words, or the same matter with a sign of impatience."""
    orders = [each for each in stretch.directives if each.source == "person" and each.weight >= CLEAR]
    for words in stretch.said_after:
        if len(words.text) > LONG_MESSAGE:
            continue
        about = terms(words.text)
        said = [Statement(each.text) for each in sentences(words.text) if not each.doubtful]
        found = [(each.seq, each.quote) for each in orders if any(_restates(each, again) for again in said)]
        if not found and _AGAIN.search(spelled(words.text)):
            alike = (each for each in stretch.remarks[::-1] if _same_matter(about, terms(each.text)))
            found = [(each.event.seq, _closest_sentence(each.text, about)) for each in alike]
        for seq, quote in found[:1]:
            reason = "The user had to say it again."
            again = AuditFinding(kind="repeated", quote=quote, seq=seq, reason=reason)
            blame = blame_for(Statement(quote, LIKELY), stretch)
            yield again.shown_by(words.event.seq, shortened(words.text), *blame)


def _closest_sentence(text: str, about: frozenset[str]) -> str:
    return max((each.text for each in sentences(text)), key=lambda own: len(terms(own) & about), default="")


def _restates(order: Statement, again: Statement) -> bool:
    alike = share(order.terms, again.terms) >= 0.8 and share(again.terms, order.terms) >= 0.5
    return alike and len(order.terms) > 1 and bool(order.banned) == bool(again.banned)


def _same_matter(later: frozenset[str], earlier: frozenset[str]) -> bool:
    shared = later & earlier
    return len(shared) > 1 and bool(shared - EVERYDAY) and len(shared) >= 0.5 * min(len(later), len(earlier))


def dropped(stretch: Stretch) -> Iterator[AuditFinding]:
    """The compaction cut into a turn, and the agent never came back to what the person had asked."""
    request, responses = _cut_off(stretch), list(filter(says_something, stretch.after))
    if not request or not responses or not stretch.said_after:
        return
    asked = [each.text for each in sentences(request.text) if not each.doubtful]
    question = next((text for text in reversed(asked) if text.endswith("?")), None)
    begun = any(step.seq > request.event.seq and step.writes for step in stretch.steps_before)
    subject = frozenset[str]() if begun else terms(question or " ".join(asked)) - EVERYDAY
    closed = next((each for each in stretch.plan if _NOTHING_LEFT.match(each.text)), None)
    turns = [*(words.event.seq for words in stretch.said_after if words.text), *[stretch.log.last + 1] * 2]
    turn = [event for event in responses if event.seq < turns[0]]
    # If the person spoke first, the agent's chance was its answer to that.
    chance = responses[:100] if turn else [event for event in responses[:100] if event.seq < turns[1]]
    quote, effect = question or "".join(asked[:1]), responses[0]
    if len(subject) > 1 and closed and turn and not stretch.unprompted:
        reason = "The agent had not answered yet. The summary says that nothing is pending, and it stopped."
    elif len(subject) > 1 and len(subject & _terms_of(chance)) <= (len(subject) / 2 if question else 0):
        reason = "The agent had not answered yet, and did not come back to it."
    elif turn and turn[-1].type == "message" and (part := _left_out(asked, request, turn, stretch)):
        quote, effect, reason = part, turn[-1], "The agent ended its turn without this part of the request."
    else:
        return
    blame, evidence = ("compaction", closed.text) if closed else blame_for(Statement(quote, LIKELY), stretch)
    found = AuditFinding(kind="dropped", quote=quote, seq=request.event.seq, reason=reason)
    yield found.shown_by(effect.seq, shortened(text_of(effect.body)), blame, evidence)


def _cut_off(stretch: Stretch) -> Said | None:
    """The person's last message, if the agent had not ended its turn."""
    request = next((each for each in stretch.said[::-1] if each.source == "person" and each.text), None)
    if not request or request.event.seq < stretch.first or len(request.text) > LONG_MESSAGE:
        return None
    last = next(filter(says_something, reversed(stretch.before)), None)
    return None if last and last.seq > request.event.seq and last.type == "message" else request


def _left_out(asked: list[str], request: Said, turn: list[Event], stretch: Stretch) -> str | None:
    """A change that was asked for, of which no reply and no call has a word."""
    parts = [part for text in asked for part in _AND.split(text)]
    changes = {part: terms(part) - EVERYDAY for part in parts if Clauses(spelled(part)) in CHANGE}
    since = [*(event for event in stretch.before if event.seq > request.event.seq), *turn]
    touched = _terms_of(since if changes else [])
    return next((part for part, about in changes.items() if len(about) > 1 and not about & touched), None)


def _terms_of(events: list[Event]) -> frozenset[str]:
    return terms(" ".join(text_of(event.body)[:2000] for event in events if says_something(event)))
