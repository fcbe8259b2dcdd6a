"""A summary that is empty, an error message or a placeholder."""

from collections.abc import Iterator

from probes.audit.document import AuditFinding
from probes.audit.stretch import Stretch
from probes.language.negation import cue
from probes.language.sentences import shortened
from probes.language.text import FRAME
from replayer.words import DECLINES, normal

_NOTHING = cue(
    r"""\W*(?: null | none | undefined | n/a | todo | tbd | placeholder | [{<\[][\w\s]{1,40}[}>\]]
    | (?:no\s(?:summary|content|previous)|summary\s(?:is\s)?(?:(?:un|not\s)available|omitted))[\w\s]{0,30}
    | [\w\s]{0,40}too\s(?:long|large)\sto\s(?:summari[sz]e|compact) )?\W*"""
)
_ERROR = cue(
    r"""\W*(?:(?:http\s)?[45]\d\d\s)?
    (?: (?:api\s|[\w.]*)(?:error|exception)(?:\scode|\s\d+)?\s?[:("] | type"?:\s?"error | traceback\s\(
    | (?<=\d\s)(?-i:[A-Z][a-z]|[:{]) | (?:prompt|input|conversation)\s(?:is\s)?too\slong
    | request\s(?:timed\sout|failed|was\saborted) | rate\slimit\s(?:exceeded|reached) | overloaded
    | (?:internal\sserver|connection|an?)\serror | service\sunavailable | credit\sbalance | invalid\sapi\skey
    | context\s(?:length|window)\sexceeded | you've\s(?:hit|reached)\syour
    | (?:failed|unable)\sto\s(?:generate|summari[sz]e|compact) | (?:summar\w+|compaction)\s(?:\w+\s)?failed
    | (?:i'm\ssorry|sorry|i\sapologi[sz]e),?\s(?:but\s)?i | error\s(?:during|while|generating)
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
    elif len(text) < 1500 and (_ERROR.match(normal(text)) or DECLINES.match(normal(text))):
        reason = "The summary is an error message."
        yield AuditFinding(kind="broken_summary", quote=shortened(text), reason=reason)
