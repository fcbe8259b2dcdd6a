"""Words reduced to terms, so that a paraphrase in English or Korean can be matched to its source."""

import re
from functools import lru_cache
from itertools import chain

from replayer.words import HANGUL, spelled, stem

_NAME = re.compile(
    r"""(?<![\w./-])(?: [\w.-]{1,60}/[\w./-]*(?<!\.) | \w{2,60}\.[a-z]{2,4}\b(?!@) | \d+(?:[.,]\d+)*
        | [A-Za-z]*[a-z][A-Z]\w*[a-z][A-Z]\w* | [a-z]+[A-Z][a-z]\w* | [A-Za-z]+_\w+ | --[a-z][\w-]+
        | [\w.+-]{1,60}@[\w.-]+\w )""",
    re.ASCII | re.VERBOSE,
)
_WORD = re.compile(
    r"[가-힣]+|\d+(?:[.,]\d+)*|[A-Z]?[a-z]+(?:'[a-z]+)?|[A-Z]+(?:'[A-Z]+)?(?![a-z])|[^\W\d_a-zA-Z가-힣]+"
)

# Function words, and those that give an order its force: force is compared apart from the subject.
_EMPTY = frozenset(
    """a about above actually after again against ah all also always am an and another any anything are
    aren't as at avoid be because been before being better both btw but by can can't cannot could decided did
    didn't do does doesn't doing don't each either else ensure etc even ever every everything fine
    for forward from get go going good got guess had has have having he her here him his hm hmm how i
    i'd i'll i'm i've idea if in instead into is isn't it it's its just keep let let's like make
    may maybe me might more much must mustn't my need needs never no nope nor not now of oh ok okay on
    once one only onto or other our out over own please prefer probably rather really remember same
    seem seems shall she should shouldn't so some something still stuff such sure than thanks that
    that's the their them then there there's these they thing things think this those though through to
    too under until up us use used user user's uses using very want wanted wants was way we we'll we're
    we've well were what when whenever where which while who why will with without won't would yeah yep
    yes yet you you'll you're you've your b c d e s t
    alright awful bad basically dislike first forget great hate horrible imo lol nah nice overkill right
    looks nicer enough stick thru leave
    sounds stupid terrible thx ugh ugly wrong
    절대 절대로 항상 언제나 앞으로 앞으로는 이제부터 지금부터 매번 반드시 무조건 꼭 늘 마 마라
    마세요 마십시오 말 말고 말아 말라고 말것 것 금지 안 돼 돼요 됩니다 된다 됨 해 해요 해줘 줘
    주세요 하세요 합니다 한다 함 할 하지 하자 그리고 그냥 좀 이 그 저 수 때 전에 사용자 사용자는
    사용자가 않는다 않음 않기 않도록 써 써줘 쓰지 쓰세요 모든 있다 있음 나한테 저한테 나에게
    내가 우리 왜 자꾸 아니 가자 직접 하면 하지마 쓰고 쓰면 쓰는 쓰자 대신 거야
    """.split()  # noqa: SIM905
)
_SYNONYMS = """
    change touch modify modification edit alter untouched unchanged immutable preserve, change 수정 변경
    건드 고치 고쳐 바꾸 바꿔 손대, remove delete deletion removal drop erase strip 삭제 제거 지우 지워, ask
    approve approval confirm confirmation permission consent 승인 허락 물어 묻 확인, run ran execute 실행
    돌려 돌리, reply answer respond response 답변 대답 응답 답, write wrote written 작성, doc docs document
    documentation 문서, config configure configuration configurable setting 설정, dependency dependencies
    dep library package 의존성 라이브러리 패키지, production prod 운영 프로덕션, database db 디비,
    directory folder dir 폴더, repository repo, short brief concise terse shorter 짧게 간결, store save
    persist 저장, show display, manual manually hand, add introduce 추가, test 테스트, commit 커밋, push
    푸시 푸쉬, deploy deployment 배포, branch 브랜치, file 파일, comment 주석, korean 한국어 한글, english
    영어, log 로그, password 비밀번호 암호, error 에러 오류, data 데이터, server 서버, code 코드, message
    메시지, name 이름, merge 머지 병합, review 리뷰 검토, install 설치, explain explanation 설명, customer
    고객, refund 환불, emoji 이모지
    """.split(",")  # noqa: SIM905
_IDIOM = re.compile(
    r"\b(?=[achgors])(?:(?P<change>off[ -]limits|read[ -]only|hands off|(?<!let )alone)"
    r"|(?P<ask>check(?:ing)? with|sign[ -]off|go-ahead)|out of scope)\b",
    re.IGNORECASE,
)
"""Each stands for the word that names its group, or for none."""
_KEYWORD = re.compile(r"`(\w{2,})`")


def _root(word: str) -> str:
    """A stem cut short, so that words of one family meet. Most Korean roots have two syllables."""
    return stem(word) if word[0].isdigit() else stem(word)[: 2 if HANGUL.match(word) else 7]


_MEANS = {_root(word): _root(group.split()[0]) for group in _SYNONYMS for word in group.split()}
BILINGUAL = frozenset(term for root, term in _MEANS.items() if HANGUL.match(root))
"""The terms that an English and a Korean word both give."""
_COMMON = """app build call case check class command create current default detail end feature find fix
    function give help implement include issue last line list load look main method move new next nothing
    number old open option output part path plan point problem project read result see session set start
    state step system take time try type update value version work"""
EVERYDAY = frozenset([*_MEANS.values(), *map(_root, _COMMON.split())])
"""Terms that nearly any summary of a coding session has, so that finding one shows little."""
_PARTICLES = frozenset("은 는 이 가 을 를 의 에 로 와 과 도 만 으로 에서 에는 사용".split())  # noqa: SIM905


def roots(word: str) -> tuple[str, ...]:
    """A word's root, then those of its synonyms."""
    own = _root(word)
    return own, *(root for root, term in _MEANS.items() if term == _MEANS.get(own) and root != own)


def words(text: str) -> list[str]:
    """Every word in lower case, with identifiers taken apart."""
    return [word.lower() for word in _WORD.findall(spelled(text))]


def wording(text: str) -> str:
    """The words alone, for finding one text in another whatever its case, spacing and punctuation."""
    return f" {' '.join(words(text))} "


def holds(text: str, quote: str) -> bool:
    """Whether a quote is in a text, whatever its case, spacing and punctuation."""
    words = wording(quote)
    return bool(words.strip()) and words in wording(text)


def names(text: str) -> list[str]:
    """The numbers, paths, flags and identifiers, which only their own spelling can stand for."""
    return [name.rstrip("/") for name in _NAME.findall(text)]


def terms(text: str) -> frozenset[str]:
    """The stems of the words that say what a text is about."""
    tokens = _IDIOM.sub(lambda idiom: idiom.lastgroup or "", text).split()
    return frozenset(chain.from_iterable(map(_terms_in, set(tokens))))


@lru_cache(maxsize=50_000)
def _terms_in(token: str) -> tuple[str, ...]:
    token = spelled(token)
    return *filter(None, map(_term, _WORD.findall(token))), *_EMPTY.intersection(_KEYWORD.findall(token))


@lru_cache(maxsize=50_000)
def _term(word: str) -> str:
    root = "" if word.lower() in _EMPTY else _root(word.lower())
    return "" if root in _PARTICLES else _MEANS.get(root, root)


def share(wanted: frozenset[str], found: frozenset[str] | set[str]) -> float:
    return len(wanted & found) / len(wanted) if wanted else 0.0
