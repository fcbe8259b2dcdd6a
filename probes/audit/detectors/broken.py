"""A summary that is empty, an error message or a placeholder."""

from collections.abc import Iterator

from probes.audit.document import AuditFinding
from probes.audit.stretch import Stretch
from probes.language.negation import cue
from probes.language.sentences import shortened
from probes.language.text import FRAME

_NOTHING = cue(
    r"""\W*(?: null | none | undefined | n/a | todo | placeholder | \{\w+\}
    | (?:no\s(?:summary|content|previous)|summary\s(?:is\s)?(?:unavailable|not\savailable
        |omitted))[\w\s]{0,30}
    | [\w\s]{0,40}too\s(?:long|large)\sto\s(?:summari[sz]e|compact) )?\W*"""
)
_ERROR = cue(
    r"""\W*(?: (?:api\s|\w*)(?:error|exception)(?:\scode)?\s?[:("] | type"?:\s?"error | traceback\s\(
    | (?:http\s)?[45]\d\d\s[a-z:{] | (?:prompt|input|conversation)\s(?:is\s)?too\slong
    | request\s(?:timed\sout|failed|was\saborted) | rate\slimit\s(?:exceeded|reached) | overloaded
    | (?:internal\sserver|connection|an?)\serror | service\sunavailable | credit\sbalance | invalid\sapi\skey
    | context\s(?:length|window)\sexceeded | you've\s(?:hit|reached)\syour
    | error\s(?:during|while|generating)
    | (?:failed|unable)\sto\s(?:generate|summari[sz]e|compact) | (?:summari[sz]ation|compaction)\sfailed
    | (?:i'm\ssorry|sorry|i\sapologi[sz]e),?\s(?:but\s)?i
    | i\s(?:can't|cannot|am\sunable\sto)\s(?:help|assist|summari[sz]e|provide)
    | (?:오류|에러)(?::|가\s발생) | 요약\S*\s(?:\S+\s)?(?:실패|수\s없) | 죄송 )"""
)


def broken_summary(stretch: Stretch) -> Iterator[AuditFinding]:
    """A compaction that only keeps events needs no summary."""
    if stretch.opaque or (not stretch.text.summaries and stretch.view.items):
        return
    text = FRAME.sub("", "\n".join(stretch.text.summaries)).strip()
    if len(text) < 200 and _NOTHING.fullmatch(text):
        reason = "The summary is a placeholder." if text else "The summary is empty."
        yield AuditFinding(kind="broken_summary", quote=text, reason=reason)
    elif len(text) < 1500 and _ERROR.match(text.replace("’", "'")):
        yield AuditFinding(
            kind="broken_summary", quote=shortened(text), reason="The summary is an error message."
        )
