"""The alerts about one response."""

from typing import Any

from api.monitor.alerts import AlertContent, Kind, NewAlert
from api.monitor.recency import is_historic
from ledger.rules import Judged, Rule, quote
from ledger.store import SessionInfo
from probes.check.visibility import Cause

_CAUSES = {"ignored": ", which it could still see", "forgotten": ", which was compacted away", "unknown": ""}


def violation(info: SessionInfo, judged: Judged, rule: Rule, cause: Cause) -> NewAlert:
    finding = judged.findings[rule.id]
    words = quote(finding, judged.position.rules.values()) if finding.text or finding.tool else None
    message = f"The model broke rule {rule.id!r}{_CAUSES[cause]}."
    found = about(info, judged, "violation", rule.id, message, rule_kind=rule.kind, cause=cause)
    found.detail |= {"quote": words, "srd": judged.srd, "depth": judged.position.depth(rule.id)}
    return NewAlert(found, (found.session, found.seq, rule.id), [each.seq for each in judged.response.events])


def about(
    info: SessionInfo, judged: Judged, kind: Kind, rule: str, message: str, **detail: Any
) -> AlertContent:
    trace_id, span_id = judged.response.span or (None, None)
    return AlertContent(
        kind=kind,
        session=info.id,
        seq=judged.response.seq,
        rule=rule,
        message=message,
        detail=detail,
        historic=is_historic(info, judged.response.events[0]),
        agent=judged.position.lineage.agent,
        trace_id=trace_id,
        span_id=span_id,
    )
