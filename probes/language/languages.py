"""Which language a text is in, so that the audit can say what it could not read."""

import re
import unicodedata
from collections import Counter

READABLE = ("English", "Korean")

_SCRIPTS = {"HANGUL": "Korean", "CJK": "Chinese", "HIRAGANA": "Japanese", "KATAKANA": "Japanese"}
# Common words that are not words of English.
_WORDS = {
    "English": "the and is are to of it this that you we not with for should please never always use",
    "German": "der das und ist nicht nie niemals immer bitte auf für mit ein eine zu zur wir ich keine die",
    "French": "le les des est pas jamais toujours une dans pour avec sur vous nous je ne et du",
    "Spanish": "el los las es nunca siempre una por para con que del y en está",
    "Portuguese": "não nunca sempre uma você para com que os em é da na",
    "Italian": "il gli non mai sempre una che della di è sono nel",
    "Dutch": "het een niet nooit altijd voor naar geen ik je zijn",
    "Polish": "nie nigdy zawsze się jest że na proszę w",
    "Turkish": "bir ve için asla değil bu ile lütfen",
    "Indonesian": "yang dan tidak jangan selalu untuk dengan ini di",
    "Vietnamese": "không luôn và của là được cho các hãy",
}
_VOCABULARY = {language: frozenset(words.split()) for language, words in _WORDS.items()}
_NOT_PROSE = re.compile(r'```.*?```|`[^`\n]*`|"[^"\n]*"|[\w.-]{0,60}/[\w./-]*', re.DOTALL | re.ASCII)


def language_of(text: str) -> str:
    """By its own words, whatever it quotes. A few words with no sign of a language count as English."""
    words = re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", _NOT_PROSE.sub(" ", text[:3000])).lower())
    letters = (letter for word in words if not word.isascii() for letter in word)
    scripts = Counter(unicodedata.name(letter, "LATIN").split()[0] for letter in letters)
    del scripts["LATIN"]
    if scripts.total() > len(words) / 2:
        script = "HIRAGANA" if scripts["HIRAGANA"] else scripts.most_common(1)[0][0]
        return _SCRIPTS.get(script, f"{script.title()} script")
    counts = {language: len(known.intersection(words)) for language, known in _VOCABULARY.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > 1 else "English"
