"""The audit without a model: follow instructions across compactions, and run the detectors."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PureWindowsPath

from ledger.context import Log, View, build_view
from ledger.context.fold import fold
from ledger.errors import NotFound
from ledger.events import Event, text_of
from ledger.lineage import labels_of
from probes.audit.detectors import DETECTORS
from probes.audit.detectors.broken import broken_summary
from probes.audit.directives import Directive, InForce
from probes.audit.document import Audit, AuditFinding, AuditItem, CompactionAudit
from probes.audit.inventory import REWORDED, fate_of, item_of, loss_of, remembered, urgency
from probes.audit.meanings import Meaning, Required
from probes.audit.sources import Said
from probes.audit.stretch import Stretch, ToolUse, branches
from probes.language import Text
from probes.language.languages import READABLE, language_of
from probes.language.matching import GONE, TRANSLATED
from probes.language.statement import STANDING

LIMIT = 10
TITLE = 60
"""How much of its first prompt names a session that has no title."""
OPENING = 100
"""How many of a long session's first events are read for its title and labels."""
UNREAD_LANGUAGE = "which only a model can read"


def audit_session(log: Log, meanings: Sequence[Meaning] = (), limit: int = LIMIT) -> Audit:
    """Audit every compaction of a session. Each lists all its losses, and other items up to `limit`."""
    audits = [shortlisted(audit, limit) for _, audit in examine(log, None, meanings)]
    return Audit(compactions=sorted(audits, key=lambda audit: audit.seq))


def audit_compaction(
    log: Log, seq: int, meanings: Sequence[Meaning] = (), limit: int = LIMIT
) -> CompactionAudit:
    """Audit one compaction. Of a long stored session it reads only the stretch around it."""
    event = log.by_seq([seq]).get(seq)
    if event is None or event.type != "compaction":
        raise NotFound(
            f"event {seq} of session {log.session!r} is not a compaction; `turnledger snapshots` lists them"
        )
    return shortlisted(next(examine(log, [seq], meanings))[1], limit)


def examine(
    log: Log, seqs: Collection[int] | None, meanings: Sequence[Meaning] = ()
) -> Iterator[tuple[Stretch, CompactionAudit]]:
    """These compactions (by default, all), each with its whole inventory."""
    for start, on_path, wanted in branches(log, seqs):
        opening = log.between(1, min(start, OPENING))
        follower = _Follower(log, start, [*opening, *on_path], meanings)
        for stretch in follower.stretches(on_path):
            items, losses = follower.settle(stretch)
            if stretch.compaction.seq in wanted:
                yield stretch, follower.audit(stretch, items, losses)


def shortlisted(audit: CompactionAudit, limit: int) -> CompactionAudit:
    items = sorted(audit.items, key=urgency)
    needed = [item.status not in ("kept", "unclear", "opaque") or item.declared for item in items]
    listed = [item for place, item in enumerate(items) if needed[place] or place < limit]
    return audit.model_copy(update={"items": listed, "omitted": len(items) - len(listed)})


def distinct(findings: Iterable[AuditFinding]) -> list[AuditFinding]:
    """The worst first, and one finding for one fault."""
    kept: dict[object, AuditFinding] = {}
    for finding in sorted(findings, key=lambda each: each.severity):
        kept.setdefault((finding.kind, finding.seq, finding.quote), finding)
    return list(kept.values())


class _Follower:
    """What a path has established so far."""

    def __init__(self, log: Log, start: int, known: list[Event], meanings: Sequence[Meaning]) -> None:
        self.log, self.start = log, start
        self.described = [event for event in known if event.kind == "session"]
        self.in_force, self.required = InForce(everyone=True, opened=bool(start)), Required(meanings, known)
        self.view = build_view(log, start) if start else View()
        for rule in self.view.rules.values():
            self.in_force.take(rule)
        self.said: list[Said] = []
        self.inherited = [
            text_of(item.as_message["content"])
            for item in self.view.items.values()
            if item.part is not None and item.type == "message"
        ]
        self.memory = Text([])
        self.lost_at: dict[Directive, int] = {}

    def stretches(self, on_path: Iterable[Event]) -> Iterator[Stretch]:
        before, earlier = list[Event](), list[ToolUse]()
        for event in on_path:
            if event.type != "compaction":
                before.append(event)
                self.required.take(event)
                if words := self.in_force.take(event):
                    self.said.append(words)
                continue
            self.view = fold(self.view.copy(), [*before, event], self.log)
            directives = [*(each for _, each in self.required.held()), *self.in_force.directives()]
            known = [*self.said], directives, self.described, self.inherited
            stretch = Stretch(self.log, event, self.view, before, *known, earlier)
            if not any(words.source in ("person", "brief") for words in self.said):
                self.inherited = stretch.inherited = [*self.inherited, *stretch.text.summaries]
            yield stretch
            before, earlier = [], stretch.steps_before

    def settle(self, stretch: Stretch) -> tuple[list[AuditItem], list[AuditFinding]]:
        """The inventory, and the losses that are new at this compaction."""
        if written := list(remembered(stretch)):
            self.memory = Text([], [*self.memory.others[-50:], *written])
        seq, first = stretch.compaction.seq, stretch.first
        fates = {each: fate_of(each, stretch, self.memory) for each in stretch.directives}
        if any(broken_summary(stretch)):  # It holds nothing, in any language.
            fates = {each: GONE if fate is TRANSLATED else fate for each, fate in fates.items()}
        items = [
            item_of(each, fate, each.seq < first, self.lost_at.get(each)) for each, fate in fates.items()
        ]
        news = (
            loss_of(each, fate, stretch)
            for each, fate in sorted(fates.items(), key=lambda pair: not pair[0].declared)
            if each.declared or each not in self.lost_at
        )
        losses = list(filter(None, news))
        # What two compactions in a row have failed to show is followed no further, which bounds the work.
        self.in_force.forget(
            each
            for each, fate in fates.items()
            if each.seq < first
            and fate.status != "kept"
            and not each.declared
            and (each in self.lost_at or fate.status != "lost")
        )
        self.lost_at = {
            each: self.lost_at.get(each, seq) for each, fate in fates.items() if fate.status == "lost"
        }
        return items, losses

    def audit(self, stretch: Stretch, items: list[AuditItem], losses: list[AuditFinding]) -> CompactionAudit:
        findings = distinct([*(finding for detect in DETECTORS for finding in detect(stretch)), *losses])
        reworded = {item.evidence for item in items if item.reason == REWORDED}
        findings = [each for each in findings if each.effect or each.quote not in reworded]
        about = {name: value for each in self.described for name, value in each.data.items() if value}
        labels = labels_of(about.get("labels"))
        opening = next((words.text for words in self.said if words.source == "person" and words.text), "")
        return CompactionAudit(
            session=self.log.session,
            seq=stretch.compaction.seq,
            time=stretch.compaction.time,
            project=PureWindowsPath(labels.get("project") or labels.get("cwd", "")).name or None,
            title=about.get("title") or (None if self.start else " ".join(opening[:TITLE].split()) or None),
            findings=findings,
            untested=list(self._untested(stretch, items)),
            items=[*filter(None, (summary_item(each, stretch.compaction.seq) for each in findings)), *items],
        )

    def _untested(self, stretch: Stretch, items: list[AuditItem]) -> Iterator[str]:
        if stretch.opaque:
            yield "The summary is encrypted, erased or not recorded, so it was not read."
        typed = (
            words for words in stretch.said if words.event.seq >= stretch.first and words.source != "rules"
        )
        for language in dict.fromkeys([stretch.text.language, *(language_of(words.text) for words in typed)]):
            if language not in (None, *READABLE):
                yield f"The summary or the instructions are in {language}, {UNREAD_LANGUAGE}."
        if stretch.text.language in READABLE and any(item.reason == TRANSLATED.reason for item in items):
            yield f"The summary is in another language than some instructions, {UNREAD_LANGUAGE}."
        if any(event.erased for event in stretch.before):
            yield "Some events before it are erased."
        if stretch.view.missing and not stretch.opaque:
            yield "It keeps events that the record does not hold."
        if self.log.gaps((stretch.after or [stretch.compaction])[-1].seq):
            yield "Some events never arrived."
        told = stretch.directives or any(words.source in ("person", "brief") for words in stretch.said)
        cut_short = stretch.said_after or not any(event.from_model for event in stretch.before)
        if cut_short and not (self.start or told):
            yield "The record starts in mid-conversation, so what the summary replaced is unknown."
        standing = {each.quote for each in stretch.directives if each.weight >= STANDING}
        unclear = (item for item in items if item.status == "unclear" and item.source != "rules")
        if binding := [item for item in unclear if item.quote in standing]:
            what = "declared rule" if any(item.declared for item in binding) else "standing instruction"
            yield f"A {what} may be there in other words, {UNREAD_LANGUAGE}."
        if self.start:
            yield f"Of what came before event {self.start}, only declared rules were followed."


def summary_item(finding: AuditFinding, seq: int) -> AuditItem | None:
    """The inventory also lists what is wrong with the summary itself."""
    fields = finding.model_dump(include={"quote", "reason", "judged"})
    if finding.kind == "invented":
        return AuditItem(kind="attribution", seq=seq, status="invented", **fields)
    if finding.kind == "broken_summary":
        return AuditItem(kind="summary", seq=seq, status="lost", **fields)
    return None
