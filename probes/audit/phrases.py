"""The phrases that mark an instruction in English and Korean, one pattern to a line.

They are grammar and stock phrases: mood, modality, negation, scope in time. None names a subject.
"""

import re

from probes.audit.document import Kind

REMARK, HINT, POSSIBLE, LIKELY, CLEAR, STANDING = 0.5, 1.0, 1.5, 2.0, 3.0, 4.0


def _either(lines: str) -> str:
    return "(?:" + "|".join(line.strip() for line in lines.strip().splitlines()) + ")"


_FILLER = _either("""
    please|and|but|also|so|then|just|oh|ah|ok|okay|yes|yeah|yep|no|now|actually|maybe|well|hm+|btw|wait
    right|sure|note|important|again|alright|ugh|nah|hey|cool
""")
# Work that is over once it is done.
_CHORE = _either(r"""
    commit|push|pull|merge|rebase|run|re-?run|check|look|(?:have|take) a look|see|review|fix|test|debug|verify
    continue|proceed|resume|go (?:ahead|on|back|through)|go\W*$|keep going|move on|start with \W|try again
    discuss|talk|think|find|figure|investigate|explain|show|tell|read|open|know|understand|help|write up
    create|implement|build|deploy|update|get|tackle|address|work|finish|mark
    do (?:it|that|this|another|an? (?:quick|commit|review|pass|test|check|release))
""")
_OPTION = _either(r"""
    (?:option|approach|plan|variant) #?\w\b
    (?-i:[B-D])\b(?![+#'-])
    (?-i:A)(?=[.),]| (?:is|seems|sounds)|$)
""")
_PARTS = {
    "<why you>": r"<start>why (?:are|do) you (?!think|say)",
    # Where an imperative can stand.
    "<clause>": r"(?:^\W*+|[,;:(]\s*+| [-–—]+ |\.\.\.\s*+|\b(?:and|but|please|so) )<fillers>",
    "<start>": r"^\W*+<fillers>",
    "<fillers>": rf"(?:{_FILLER}\b[\s,.:!]++){{0,4}}",
    "<chore>": rf"{_CHORE}\b",
    "<option>": _OPTION,
    "<adverb>": r"(?:(?:\w+ly|just|do|also|still|now|please) )?",
    "<don't>": r"(?:don'?t|do not)",
    "<we>": r"\b(?:i|we)",
    "<no pronoun>": r"(?<!\bi )(?<!\bwe )(?<!\bit )(?<!\bthis )(?<!\bthat )(?<!\bthere )\b",
}


def _any(lines: str) -> re.Pattern[str]:
    pattern = _either(lines)
    for name, part in _PARTS.items():
        pattern = pattern.replace(name, part)
    return re.compile(pattern, re.IGNORECASE)


_ASK_FIRST = _any(r"""
    \b(?:ask|(?:check|confirm) with|consult|(?:tell|show) me)\b.{0,60}\b(?:before|first)\b
    \blet me (?:know|review|see|check)\b.{0,60}\b(?:before|first)\b
    \b(?:without|until|unless|only (?:after|if|when|once))\b.{0,30}\b(?:ask|approv|permi|confirm|sign.off)
    \b(?:until|unless|only (?:after|if|when|once))\b.{0,30}\b(?:go-ahead|i (?:say|tell|give)|told)\b
    \b(?:wait for|get|needs?|requires?) (?:\S+ ){0,3}(?:approval|permission|confirmation|sign.off|go-ahead)
    \b(?:should|must) ask\b
    \bbefore\b.{0,50}, (?:please )?(?:ask|check with|confirm)
    (?:전에|먼저).{0,25}(?:물어|확인 ?받|승인|허락|알려)
    (?:승인|허락|확인|동의)\S{0,2} ?(?:없이|받[고은기아])
""")
_BAN = _any(r"""
    <clause><don't> (?!know|worry|think|understand|see\b|mind|forget|remember|get it|have\b)
    <clause>never (?!mind|knew|seen|saw|got|had|heard|been|\w+ed\b|\w+[^\Ws]s\b)
    <clause>(?:avoid|(?:stop|quit) \w+ing|no more|no need|refrain|stay (?:away|out)|hands off)\b
    \b(?:must|should|shall|you may)(?: not|n't| never)\b(?! (?:it|we|that|this|the)\b)
    \blet's (?:not|avoid|never)\b
    \b(?:can|could|would|will) you (?:please )?(?:not|stop|never|avoid)\b
    <we> <adverb>(?:<don't>|never) <adverb>(?:want|need|allow|use)\b
    \b(?:you|we) (?:can't|cannot) (?:use|change|touch|break|have|add|rely|assume)\b
    \b(?:not allowed|forbidden|prohibited|off.limits|out of scope|rather not|try not to)\b
    \bleave\b.{1,50}\b(?:alone|as.is|as (?:it is|they are)|untouched|unchanged|out)\b
    지 ?(?:는 |도 )?(?:마(?![가-힣])|마[세라십요]|말[아고자것라기 ]|않도록)
    금지|면 ?안 ?[돼되됩된됨]|필요 ?없
""")
_DEMAND = _any(r"""
    \bmust\b(?! (?:have (?:been|\w+ed)|be (?:a|some)\w* ))
    \b(?<!to )(?:make sure|be sure|ensure)\b
    \b(?:(?:keep|bear) in mind|mandatory|stick (?:to|with)|at all times|as a rule)\b
    \b(?:rule|policy|convention) is\b
    <clause>(?:remember|<don't> forget|prefer|only (?:use|edit|change|touch|run|modify|do|commit|add|write))\b
    <clause>(?:when|before|after) you (?!(?:\w+ed|said|did|were|ran)\b)
    \b(?:whenever|(?:every|each|any) time) you (?!(?:\w+ed|said|did|were|ran)\b)
    <clause>(?:use|keep|follow|preserve|maintain|treat|respect|stay) (?!going|up\b|getting|case)
    <clause>(?:answer|reply|respond|write) (?:\w+ ){0,3}in\b
    <we>(?:'d| would)? <adverb>(?:prefer|rather)\b
    \b(?:should|to|we|would) (?:always|only)\b
    \bi (?:only|always) want
    반드시|(?<![가-힣])꼭\s|필수|명심|잊지|유지[해하]
    야 ?(?:만 )?(?:해|한다|합니다|함|돼|됩니다|된다)
    어로 ?(?:해|말)|[만로] ?(?:사용|써|쓰|작성|답|대답|수정)
    때마다.*(?:줘|세요|해|것)\W*$
""")
# A rule put as a fact about the project.
CUSTOM = _any(r"""
    <start>(?:every|each|all|anything) (?!time|(?:of|i|we|you)\b)(?:\S+ ){1,4}(?:goe?s?|gets?|lives?|uses?)\b
    \b(?:before|after) (?:each|every)\b
    \b(?:we|you) (?:always|never|only|<don't>(?! (?:know|have|see|get))|(?:still )?(?:use|support|follow))\b
    <start>(?!it\b|th)(?:\S+ ){1,5}only\W*(?:$|[,;(]|(?:on|in|for|if|when)\b)|<clause>only (?!one|an?\b|\d)
    <no pronoun>(?:can't|cannot) (?:ever|change|exceed|contain|include)\b
    \w (?:is|are) (?:mine|ours|required|preferred|a must|non.?negotiable|the (?:rule|limit|standard))\b
    <start>(?!<chore>|add|make|do|yes|.*\b(?:the|an?|this|that|it|one)\b)\w.*\bplease\W*(?:$|,)
    (?<!\bit) (?:stays?|remains?|belongs?|takes? precedence)\b
""")
_REFUSAL = _any(r"""
    ^\W*(?:no+|nope|nah)\b(?! (?:problem|worries|idea|errors?|luck|change|it'?s fine))\W+\w+\W+\w+
    <clause>no (?!problem|worr|idea|error|luck|longer|wait|(?:one|i|it|that)\b)(?:[\w-]++ ?){1,4}(?:$|[,.!])
    <we> <adverb><don't> <adverb>(?:like|care|think (?:we|you|that|it) (?:should|needs?))
    \b(?:not what i|(?:doesn'?t|does not) make sense|makes no sense|overkill|over-?engineer\w*|not a fan)\b
    \b(?:not (?:needed|necessary|worth|acceptable)|unnecessary|bad idea|i (?:hate|dislike))\b
    \b(?:is|'s|are|seems?|feels?) (?:way |a bit )?too? (?:much|many|compl\w+|risky|verbose|big|hacky)
    \bi(?:'ll| will| can) (?:do (?:it|that|this)|handle|take care)\b
    \bi(?:'ll| will)\b.*\b(?:myself|manually)\b
    \b(?:that|this|it)(?:'s| is) <adverb>(?:wrong|not (?:right|correct|how|the (?:way|point|right)))
    \b(?:i (?:already )?(?:told|asked) you|i said|you keep \w+ing)\b
    <clause>(?:not (?:the|that|this|like)|(?:less|fewer)(?! than)|too (?:many|much))\b
    ^아니[요야, ]|싫[어다]|별로[야다예]|과해|내가 (?:직접 )?할
""")
# A question that wants the agent to stop, more than it wants an answer.
_COMPLAINT = _any(r"""
    <start>why (?:are|do|did) you\b.*\b(?:keep|again|still|always)\b
    <start>(?:why would (?:we|you)|didn't i|how (?:many times|often) do i)\b
    왜 (?:자꾸|계속|또|맨날).*(?:거야|건데|거지|거예요)
""")
_WISH = _any(r"""
    <no pronoun>should\b(?! (?:i|we|be (?:fine|ok|good|there|done|in there)|work|have (?:been|\w+ed))\b)
    <no pronoun>(?:needs?|have|has|ought) to (?!<chore>)
    \b(?:is|are) (?:supposed|meant|required) to\b
    \b(?!which|that|who|it\b)\w+ needs (?!to\b|it\b)
    <we>(?:(?:'d| would)? <adverb>want|(?:'d| would) like) (?!(?:you )?to (?:<chore>|make|add|do\b))
    \bit(?:'d| would) be (?:good|better|nice|best|great)\b
    \b(?:by default|defaults? to|at (?:most|least) \d)
    \b(?:it'?s|is) (?:\w+ )?(?:important|critical|essential|intentional|deliberate)\b
    으면 ?(?:좋|해|한다|합니다)|도록 ?[해하]|중요[해하합]
""")
_NOT_YET = _any(r"""
    (?:\blet'?s|<clause>(?:write|test|run|add|check|plan|discuss))\b.{1,50}\bfirst\W*(?:$|,)
    \bbefore (?:committing|pushing|merging|deploying|making|changing)\b
    \b(?:hold off|not yet|wait (?:for me|until|till)|before you \w+)\b
""")
_CHOICE = _any(r"""
    \b(?:(?:go|going) (?:with|for)|instead|rather than)\b
    , not (?!sure)\w
    <start>(?:it'?s )?(?:\S+ ){1,2}(?<!\bis )(?<!'[sm] )not (?!\w+(?:ing|ed)\b|found|sure|yet|there)\S+$
    \b(?:let'?s|we'll|we will) <adverb>(?:use|keep|leave|skip|drop|call|name|store|put|stay|switch|defer)
    \b(?:let'?s|we'll|we will) <adverb>(?:ignore|make (?:it|this|that)|do (?!it|that|this|an?\b))
    \bwe (?:can |could |should |just )*(?:keep|leave|stick|stay)\b
    <we>(?:'ve| have)? (?:decided|agreed|chose|settled)\b
    \b(?:for now|for later|for the time being)\b
    \b(?:in|as|for) (?:an?|its|their) (?:separate|own|different|later|follow.?up) \w
    <clause>(?:just|simply) (?:use|call|keep|leave|return|pass|put|store|skip|ignore|have|let)\b
    (?:^\W*|\bi (?:think|like|pick|choose) |\bdo )<option>.*\w{3}
    <option> (?:is|seems|sounds|looks)\b
    로 ?(?:하자|가자|갑시다|합시다|할게|하겠|결정|진행|통일)
    기로 ?[했하]|대신|말고\s|나중에|(?:쓰|두|빼)자
""")
# As often the next piece of work as a rule for it.
_NEED = _any(r"""
    \b(?:we|it|this|that|there) (?:\w+ )?(?:should|needs?|ha(?:ve|s) to) (?!(?:to )?<chore>|be (?:fine|ok))
""")
_OBJECTION = _any(r"""
    \b(?:revert|undo|roll back|get rid of)\s|\b(?:remove|delete|take out)\b.*\b(?:again|back)\b
    (?:\bnot|n't) (?:\w+ )?(?:feasible|useful|valid|possible|good|ideal|enough|clean|safe|right|helpful)
    \b(?:wrong|stupid|ugly|hacky?|useless|pointless|confusing|nonsense)\b
    <why you>
    되돌|틀렸
""")
_SUGGESTION = _any(r"""
    \b(?:let's|(?:can|could|should|shall) we|we (?:can|could)) (?!<adverb><chore>)
    \b(?:(?:what|would it be \w+) if|(?:how|what) about|(?:good|great) idea)\b
    \b(?:i (?:think|suggest|propose)|i(?:'d| would) \w+|the (?:idea|goal|point) is)\b
    \b(?:is|are|'s) (?:fine|ok|okay|enough)\b.*\w{3}
    <we>(?: want|'d like| need)\b(?! (?:you )?to <chore>)
    <clause>(?:if [^,]+, \w+|make (?:it|them|this)|(?:call|name) it|skip|ignore|drop|let (?!me|us))\b
    <start>(?!<chore>)\w.*\b(?:each|every|everywhere)\b
    \b(?:consistent\w*|same (?:way|as)|(?:as|like) we do)\b
    (?:하|가|보)자\W*$|어때|게 (?:좋|낫)
""")

CUES: list[tuple[Kind, float, re.Pattern[str]]] = [
    ("approval_condition", CLEAR, _ASK_FIRST),
    ("prohibition", CLEAR, _BAN),
    ("requirement", CLEAR, _DEMAND),
    ("rejection", LIKELY, _REFUSAL),
    ("requirement", LIKELY, _WISH),
    ("approval_condition", LIKELY, _NOT_YET),
    ("decision", LIKELY, _CHOICE),
    ("rejection", LIKELY, _COMPLAINT),
    ("requirement", POSSIBLE, _NEED),
    ("rejection", POSSIBLE, _OBJECTION),
    ("decision", HINT, _SUGGESTION),
]
"""The strongest first."""

RULES_FOLLOW = _any(r"""
    \b(?:rules?|requirements?|constraints?|guidelines?|conventions?|preferences?|remember)\b
    규칙|조건|요구|원칙|주의
""")

# What is no instruction, and what still is one in the form of a question.
QUESTION = _any(r"""
    <start>(?:q: *)?(?:why|what|how|where|which|who)\b(?! (?:if we|about|i (?:want|need|mean))\b)
    <start>(?:q: *)?(?:is|are|was|were|does|did|has|isn'?t|doesn'?t|shouldn'?t|should i|can i)\b
    <start>(?:q: *)?(?:do|don'?t|have|when do) (?:we|you|i|they)\b
""")
CHALLENGE = _any(f"<why you>|{_COMPLAINT.pattern}")
PROPOSAL = _any(r"""
    \b(?:(?:can|could|would|will) (?:we|you)|(?:should|shall) we|we (?:could|should)|would it be)\b
    \b(?:what if|how about|let'?s|please|i think)\b
    , (?:no|right|yes|yeah|ok|okay)\?\W*$
    어때|줄래|주실
""")
ONE_OFF = _any(r"""
    <start>(?:(?:can|could|would|will) you |let'?s )?<chore>
    <start>(?:(?:can|could|would|will) you|thanks?|hi|hello|hey|here)\b
    <start>(?:add|write|make|give|change|rename|remove|delete|move|list|print|install|summari[sz]e|refactor)\s
    (?:줘|주세요|봐)\W*$
""")
ERRAND = _any("<start>(?:can|could) you <chore>")
MOVES_ON = _any(r"""
    <start>(?:let'?s |we (?:should|can|need to) )?<chore>(?: (?:it|this|that|now|again|as well|then))*\W*$
""")
# What happened, what goes wrong, or how the person feels about it.
REPORT = _any(r"""
    \b(?:fail\w*|crash\w*|bugs?|broke\w*|hangs?|stuck|getting|seeing|not sure|an error|the error)\b
    <don't> (?:know|understand|get|see)|(?:\bnot|n't) (?:work|\w+ing\W*$)
    \b(?:is|it|it's|'m) still\b|<start>still\b
    <start>(?:i|it|that|they) (?:just |also |always |never )?(?:\w+[^\We]ed|ran|got|saw|did|was|were|had)\b
    <start>(?:it|that|this) (?:always|never|looks|seems|works)\b
    <start>(?:nice|great|perfect|sweet|looks|works|lol|never ?mind|nvm)\b
    실패|에러|오류|[았었했졌됐][어네다습]|네요?\W*$
""")
