"""Words with which a person takes an earlier instruction back."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from probes.audit.grammar import Clauses, Phrases
from probes.language import negation
from probes.language.sentences import sentences
from probes.language.terms import share, terms
from replayer.words import spelled

_RETRACTS = Phrases(r"""
    ^(?:forget|ignore|disregard|scratch|drop|cancel) (?:about )?(?:what i|<article>.*\b(?:rule|instruction))
    ^(?:forget|disregard|scratch) that(?=\W*$|,)
    ^never ?mind (?:what i|the .*\b(?:rule|instruction))|i take back\b
    (?:rule|instruction)\b.*\b(?:no longer (?:appl|hold|stand)|(?:not|\w+n't) apply any ?more)
    (?:규칙|지시|말한 ?[거건것])\S* (?:\S+ )?(?:취소|잊어|무시해)
""")
_PERMITS = Phrases(r"""
    (?:you|we) (?:can|may)\b(?!'t| not)|feel free|(?:fine|ok|okay) to\b|after all
    도 ?(?:돼|된다|됩니다|괜찮)
""")
_STOPS = Phrases(r"""
    ^(?:(?:you |we )?(?:<don't>|never|no longer)|no need|no more|(?:you can )?(?:stop|quit) \w+ing)\b
    instead of|rather than
    지 ?[마말]|말고|대신|그만|필요 ?없|(?:않아|안 \S+)도 ?[돼되된됩]
""")
_FOR_GOOD = negation.cue(
    r"\b(?:any\s?more|no\s(?:longer|more)|never|stop|quit|from\snow\son|going\sforward)\b|이제|앞으로|더\s?이상|그만"
)
_BRIEFLY = negation.cue(
    r"\b(?:(?:for|right)\snow|yet|today|this\s(?:time|once|one)|the\smoment|here)\b|이번|일단|지금은|오늘|아직"
)
_CONDITIONAL = negation.cue(r"\b(?:without|unless|until|if|when|forget\sto)\b | 없이")
# Words of the withdrawal itself, which are no part of its subject.
_STOPPING = terms("stop quit longer anymore 그만 이제 필요 없어 않아도 해도")
_RETRACTING = _STOPPING | terms(
    "ignore disregard scratch drop cancel take back mind said told earlier rule instruction apply"
    " 아까 규칙 지시 말한 취소 잊어 무시"
)


class Withdrawal(NamedTuple):
    of: Literal["ban", "demand", "anything"]
    subject: frozenset[str]
    """Empty where it points at what was said last, as "scratch that" does."""
    lasting: bool = False
    """Whether it is worded to last. Otherwise it may be an exception, unless it names the whole demand."""

    def ends(self, about: frozenset[str], banned: frozenset[str]) -> bool:
        """Whether it ends an instruction with these terms, of which these are banned."""
        if self.of == "ban":
            return bool(banned) and banned <= self.subject and share(about, self.subject) > 0.6
        if self.of == "demand":
            demanded = about - banned
            return self.subject == demanded or (
                self.lasting and self.subject <= demanded and share(demanded, self.subject) > 0.6
            )
        return self.subject <= about


def withdrawals(message: str) -> Iterator[Withdrawal]:
    """A question, pasted text and an exception for the moment withdraw nothing."""
    for sentence in sentences(message):
        if sentence.doubtful or sentence.text.endswith("?"):
            continue
        text = spelled(sentence.text)
        said = Clauses(text)
        retracts, permits, stops = _RETRACTS.find(said), said in _PERMITS, _STOPS.find(said)
        if (retracts is None and stops is None and not permits) or _BRIEFLY.search(text):
            continue
        if retracts is not None:
            yield Withdrawal("anything", terms(negation.clause_at(text, retracts)) - _RETRACTING)
        if stops is not None and not _CONDITIONAL.search(text):
            clause = negation.clause_at(text, stops)
            if subject := (negation.banned(clause) or terms(clause)) - _STOPPING:
                yield Withdrawal("demand", subject, bool(_FOR_GOOD.search(text)))
        if permits:
            yield Withdrawal("ban", terms(text) - negation.banned(text))
