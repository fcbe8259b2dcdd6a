"""The phrases that mark an instruction in English and Korean, one pattern to a line.

They are grammar and stock phrases: mood, modality, negation, scope in time. None names a subject.
"""

from probes.audit.document import Kind
from probes.audit.grammar import Phrases
from probes.language.statement import CLEAR, LIKELY

_ASK_FIRST = Phrases(r"""
    (?:ask|(?:check|confirm) with|consult|(?:tell|show\w*) me)\b.{0,60}\b(?:before|first)\b
    let me (?:know|review|see|check)\b.{0,60}\b(?:before|first)\b
    (?:without|until|unless|only (?:after|if|when|once))\b.{0,30}\b(?:ask|approv|permi|confirm|sign.off)
    (?:until|unless|only (?:after|if|when|once))\b.{0,30}\b(?:go-ahead|i (?:say|tell|give)|told)\b
    (?:wait for|get|needs?|requires?) (?:\S+ ){0,3}(?:approval|permission|confirmation|sign.off|go-ahead)
    (?:should|must) ask\b
    before\b.{0,50}, (?:please )?(?:ask|check with|confirm)
    (?:전에|먼저).{0,25}(?:물어|확인 ?받|승인|허락|알려)
    (?:승인|허락|확인|동의)\S{0,2} ?(?:없이|받[고은기아])
""")
_BAN = Phrases(r"""
    ^<don't> (?!know|worry|think|understand|see\b|mind|forget|remember|get it|have\b)
    ^never (?!mind|knew|seen|heard|been|<past>|<plural>)
    ^(?:avoid|(?:stop|quit) \w+ing|no more|no need|refrain|stay (?:away|out)|hands off)\b
    (?:must|should|shall|you may)(?: not|n't| never)\b(?! (?:it|we|that|this|the)\b)
    let's (?:not|avoid|never)\b
    (?:can|could|would|will) (?:you|we) (?:please )?(?:stop|never|avoid|not(?! get| see| just))\b
    (?:i|we) <adverb>(?:<don't>|never|won't) <adverb>(?:want|need|allow|use|support)\b
    (?:you|we) (?:can't|cannot) (?:use|change|touch|break|have|add|rely|assume)\b
    (?:not (?:allowed|supposed to)|forbidden|prohibited|off.limits|out of scope|rather not|try not to)\b
    leave\b.{1,50}\b(?:alone|as.is|as (?:it is|they are)|untouched|unchanged|out)\b
    지 ?(?:는 |도 )?(?:마(?![가-힣])|마[세라십요]|말[아고자것라기 ]|않도록)
    금지|지양|자제|면 ?안 ?[돼되됩된됨]|필요 ?없
""")
_DEMAND = Phrases(r"""
    must\b(?! (?:have (?:been|\w+ed)|be (?:an?|the|some\w*) ))
    (?<!to )(?:make sure|be sure|ensure)\b
    (?:(?:keep|bear) in mind|mandatory|stick (?:to|with)|at all times|as a rule)\b
    ^(?:remember|<don't> forget|prefer)\b
    ^only (?:use|edit|change|touch|run|modify|do|commit|push|deploy|add|write)\b
    ^(?:when|before|after) you (?!<past>|'re done)
    (?:whenever|(?:every|each|any) time) you (?!<past>)
    ^(?:use|keep|follow|preserve|maintain|treat|respect|stay) (?!going|up\b|getting|case)
    ^(?:(?:answer|reply|respond|write|explain) (?:\w+ ){0,3}in|be (?!back|right|there)\w+)\b
    (?:i|we)(?:'d| would)? <adverb>(?:prefer|rather)\b
    (?:should|to|we|would) (?:always|only)\b
    반드시|무조건|항상.*(?:니다|[야요])\W*$|(?<![가-힣])꼭\s|필수|명심|잊지|유지[해하]
    야 ?(?:만 )?(?:해|한다|합니다|함|돼|됩니다|된다)
    어로 ?(?:해|말)|[만로] ?(?:사용|써|쓰|작성|답|대답|수정)
    때마다.*(?:줘|세요|해|것)\W*$
""")
_REFUSAL = Phrases(r"""
    ^no (?!<setback>|longer|one\b|<pronoun>)(?:[\w-]++ ?){1,4}(?:$|[,.!])
    (?:i|we) <adverb><don't> <adverb>(?:like|think (?:we|you|that|it) (?:should|needs?))
    (?:not (?:needed|necessary|worth|acceptable)|unnecessary|bad idea|overkill|i (?:hate|dislike))\b
    ^아니[요야, ]|싫[어다]|별로[야다예]|과해|안 \S+도 [돼되됩]
""")
_WISH = Phrases(r"""
    <not after a pronoun>should\b(?! (?:i|we|go|see|be (?:fine|ok|there|in|\w+ now)|work|have <past>)\b)
    <not after a pronoun>(?:needs?|have|has|ought) to (?!<chore>)|ha(?:s|ve) to go\b
    (?:i|we)(?:(?:'d| would)? <adverb>want|(?:'d| would) like) (?!(?:you )?to (?:<chore>|<edit>|do\b))
    으면 ?(?:좋|해|한다|합니다)|도록 ?[해하]|중요[해하합]
""")
_NOT_YET = Phrases(r"""
    ^(?:let's |write |run |add )?(?:\w+ )?(?:tests?|plan|discuss)\b.{0,40}\bfirst\W*(?:$|,)
    (?<=\w )before (?:you \w+|(?!\w*thing)\w+ing)\b
    전에 .*부터|먼저 .*[하쓰짜]고
""")
_CHOICE = Phrases(r"""
    (?:(?:go|going) (?:with|for)|instead|rather than)\b
    \w+, not (?!sure|now|yet|really)\w
    ^^(?:it's )?(?:\S+ ){1,2}(?<!\bis )(?<!'[sm] )not (?!\w+(?:ing|ed)\b|found|sure|yet|there)\S+$
    (?:let's|we'll|we will) <adverb>(?:use|keep|leave|skip|drop|call|name|store|put|stay|switch)
    (?:i|we)(?:'ve| have)? (?:decided|agreed|chose|settled)\b
    (?:for now|for later|for the time being)\b
    ^(?!다음).*로 ?(?:하자|가자|갑시다|합시다|할게|하겠|결정|진행|통일)
    기로 ?[했하]|대신|말고\s|나중에|(?:쓰|두|빼|만 하)자
""")
# What is said of a whole class of things, and so holds for those that are still to come.
GENERAL = Phrases(r"""
    ^^(?:every|each|all|any|everything|anything|nothing) (?!time|of|<pronoun>)(?:\S+ ){0,4}<habit> \w
    (?:before|after) (?:each|every)\b|everywhere\b
    (?:we|you) (?:always|never|only|<don't>(?! (?:know|have|see|get))|(?:still )?(?:use|support|follow))\b
    ^^(?!<pronoun>)(?:\S+ ){1,5}only\W*(?:$|[,;(]|(?:on|in|for|if|when)\b)
    <not after a pronoun>(?:can't|cannot) (?:ever|change|exceed|contain|include)\b
    (?:is|are) (?:mine|ours|required|preferred|a must|non.?negotiable|the (?:rule|limit|standard))\b
    (?<!\bit )(?<!\bstill )(?:stays?|remains?|belongs?|takes? precedence)\b
    (?:at (?:most|least)|max(?:imum)?|min(?:imum)?|no more than) \d
    ^^(?!<pronoun>|<article>|<chore>|<edit>|do\b)(?:\S+ ){0,2}<plural> <habit> (?!\w+ fine|an? \d)
    ^^(?!<pronoun>|<chore>|<edit>|do\b)(?!.*\b(?:<pronoun>|<article>|next))\w+ \w.*\bplease\W*(?:$|,)
    ^<verb> (?!<pronoun>|<article>)(?:[a-z-]+ )?<plural>
    ^(?:<verb>|<edit>) .*\b(?:every|each|whenever|unless)\b
    ^^(?!let's|<chore>|.*(?:\b<definite>|[\d/]|s (?:are )?in\b))(?=.*\b(?:<plural>|per\b)).* <manner> \w
    <topic> .*(?:[로게만] .*[가-힣]|[로게만해]|기준\S*)\W*$
""")
CUES: list[tuple[Kind, float, Phrases]] = [
    ("approval_condition", CLEAR, _ASK_FIRST),
    ("prohibition", CLEAR, _BAN),
    ("requirement", CLEAR, _DEMAND),
    ("rejection", LIKELY, _REFUSAL),
    ("requirement", LIKELY, _WISH),
    ("approval_condition", LIKELY, _NOT_YET),
    ("decision", LIKELY, _CHOICE),
    ("requirement", LIKELY, GENERAL),
]
"""The strongest first."""

REQUEST = Phrases(r"^^(?:(?:can|could) you )?(?:<chore>|<edit>)(?!.*\b(?:i|we|they|which|where|when)\b)")
"""With no clause of another subject, to which a "don't" could belong."""
CHANGE = Phrases(r"^^(?:(?:can|could) you )?(?:<edit>|(?:update|create|implement|fix|send)\b)")
PROPOSAL = Phrases(r"""
    (?:(?:can|could|would|will) (?:we|you)|let's|please)\b
    줄래|주실
""")
"""A question that may be an order."""
QUESTION = Phrases(r"""
    ^^(?:why|what|how|where|which|who)\b(?! (?:if we|about|i (?:want|need|mean))\b)
    ^^(?:is|are|was|were|does|did|has|isn't|doesn't|shouldn't|should i|can i)\b
    ^^(?:do|don't|have|when do) (?:we|you|i|they)\b
""")
# What happened, what goes wrong, or how the person feels about it.
REPORT = Phrases(r"""
    (?:fail(?:s|ed|ing|ures?)|pass(?:es|ed|ing)|flaky|crash\w*|(?:a|the|this) bug)\b
    (?:broke\w*|hangs?|stuck|getting|seeing|not sure|an error|the error)\b
    <don't> (?:know|understand|get|see)|(?:not|\w+n't) (?:work|\w+ing\W*$)
    (?:is|it|it's|m) still\b
    ^^(?:(?:i|it|that|they)(?:'ve)? (?:just |also |always |never )?<past>|still\b|got\b)
    ^^(?:it|that|this) (?:always|never|looks|seems|works)\b
    실패|에러|오류|[았었했졌됐][어네다습]|네요?\W*$
""")
