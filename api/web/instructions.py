"""Find an audit's quotes in a text, and their status at the neighbouring compactions."""

from collections.abc import Iterable, Iterator, Sequence

from probes.audit import AuditItem, CompactionAudit

NEIGHBOURS = 3


def statuses_around(
    item: AuditItem, audits: Sequence[CompactionAudit], seq: int
) -> dict[int, AuditItem | None]:
    """How this instruction stands at the compactions around `seq`. None where one does not list it."""
    index = next(index for index, audit in enumerate(audits) if audit.seq == seq)
    around = audits[max(index - NEIGHBOURS, 0) : index + NEIGHBOURS + 1]
    # Neighbouring sentences with one status are quoted together, so a quote can grow or shrink.
    listed = {
        audit.seq: other
        for audit in around
        for other in sorted(audit.items, key=lambda other: other.quote == item.quote)
        if other.seq == item.seq and (other.quote in item.quote or item.quote in other.quote)
    }
    return {audit.seq: listed.get(audit.seq) for audit in around}


def marked(text: str, items: Iterable[AuditItem], in_summary: bool) -> Iterator[tuple[str, AuditItem | None]]:
    """The text in pieces, each with the item that it is the quote of or, in a summary, the evidence for."""
    passages = ((_passage(item, in_summary).removesuffix("…"), item) for item in items)
    places = [(text.find(passage), len(passage), item) for passage, item in passages if passage]
    done = 0
    for start, length, item in sorted(places, key=lambda place: place[0]):
        if start >= done:
            yield text[done:start], None
            done = start + length
            yield text[start:done], item
    yield text[done:], None


def _passage(item: AuditItem, in_summary: bool) -> str:
    if not in_summary or item.status == "invented":
        return item.quote
    # What comes closest to a lost instruction does not carry it.
    return item.evidence or "" if item.status != "lost" or item.reversed else ""
