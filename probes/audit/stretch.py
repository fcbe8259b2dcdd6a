"""A compaction with what led up to it, what it left, and what followed."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ledger.context import Log, View
from ledger.context.log import path_from_snapshot, rewind_target
from ledger.events import Event, text_of
from probes.audit.directives import LONG_MESSAGE, Directive, call_words
from probes.audit.sources import Said, Sources
from probes.language import Text
from probes.language.negation import cue
from probes.language.sentences import shortened
from probes.language.terms import share, terms
from probes.language.text import Passage
from replayer.decisions import ParsedCall, is_lookup

LOOK_BACK = 5000
"""How many events before a compaction are read, at the least, when it is audited by itself."""
LOOK_AHEAD = 2000
PAGE = 250

_CHECKS = cue(
    r"(?<!la)test|lint|check(?!out)|build|\b(?:fmt|format|vet|tsc|mypy|ruff|clippy|jest|make|ci|compile)\b"
)
_AHEAD = cue(
    r"""\b(?:next(?:\s\w+)?\ssteps?|next(?=\W*:)|pending|remaining|to.?dos?|still\sto\sdo|what.s\sleft)\b
    | 다음\s단계 | 남은\s작업"""
)
_OPENS_PLAN = cue(rf"[\w\s*]{{0,20}}(?:{_AHEAD.pattern})(?:\s(?:tasks?|work|steps?))?(?:\**:|\sis\sto\b)")
_RULE = cue(
    r"""^\W*(?:always|never|avoid|don't|do\snot)\s | ^[^`"]{0,40}\b(?:must|forbidden|prohibited|off.limits)\b
    | \buser\s(?:prefers|forbids|insists|wants\sno|does(?:n't|\snot)\swant)"""
)
_RULES = cue(r"\b(?:preferences|rules|constraints|instructions)\W*$")
_TITLE = re.compile(r"#+\s.*|\**\d+\.\s\**(?:[A-Z][a-z]+ ?|and ){2,5}\**(?:[:(]|$)")


@dataclass
class ToolUse:
    """A call with its outcome."""

    event: Event
    result: Event | None = None
    denied: bool = False

    @property
    def seq(self) -> int:
        return self.event.seq

    @cached_property
    def call(self) -> ParsedCall:
        return ParsedCall.of(self.event.as_call["name"], self.event.as_call["arguments"])

    @cached_property
    def writes(self) -> bool:
        return not is_lookup(self.call)

    @property
    def is_check(self) -> bool:
        """Whether it tests, lints or builds, which an agent does again and again."""
        return any(
            _CHECKS.search(word) for run in self.call.commands for word in run.words if " " not in word
        )

    @property
    def failed(self) -> bool:
        return bool(self.result and self.result.as_result.get("is_error")) and not self.denied

    @property
    def worked(self) -> bool:
        return self.result is not None and not self.failed and not self.denied

    @cached_property
    def output(self) -> str:
        return text_of(self.result.as_result["content"]) if self.result else ""

    @property
    def quote(self) -> str:
        """The command, the file or the first argument, as the agent wrote it."""
        return shortened(self.call.command_line or next(iter(self.call.paths), "") or call_words(self.event))


@dataclass
class Stretch:
    log: Log
    compaction: Event
    view: View
    """The context that the compaction left."""
    before: list[Event]
    """The path since the compaction before."""
    said: list[Said]
    """All that the agent was told, also before earlier compactions."""
    directives: list[Directive]
    described: list[Event]
    """The `session` events."""
    inherited: list[str]
    """Summaries of what the record does not hold."""
    earlier: list[ToolUse]
    """The calls of the stretch before this one."""

    @property
    def first(self) -> int:
        """The seq at which it starts."""
        return (self.before[0] if self.before else self.compaction).seq

    @cached_property
    def after(self) -> list[Event]:
        """What happened until the next compaction."""
        return list(_following(self.log, self.compaction))

    @cached_property
    def said_after(self) -> list[Said]:
        """By the person."""
        told = map(Sources(opened=True).read, self.after)
        return [words for words in told if words and words.source == "person" and (words.text or words.about)]

    @cached_property
    def remarks(self) -> list[Said]:
        """What the person typed lately, without pasted documents."""
        return [
            each for each in self.said[-100:] if each.source == "person" and len(each.text) <= LONG_MESSAGE
        ]

    @cached_property
    def steps_before(self) -> list[ToolUse]:
        return tool_uses(self.before)

    @cached_property
    def steps_after(self) -> list[ToolUse]:
        return tool_uses(self.after)

    @cached_property
    def unprompted(self) -> list[ToolUse]:
        """The calls that the agent made on the summary alone, before the person next spoke."""
        spoke = next((words.event.seq for words in self.said_after if words.text), self.log.last + 1)
        return [step for step in self.steps_after if step.seq < spoke]

    @cached_property
    def text(self) -> Text:
        """What the model could read at its next response, with whatever the runtime had put back by then."""
        items = [item for item in self.view.items.values() if item.type == "message" and not item.hidden]
        others = [item.as_message["content"] for item in items if item.event is not self.compaction]
        for event in self.after:
            if event.from_model or event.type == "rewind":
                break
            if event.kind == "message" and (not event.from_human or event.as_message.get("restores")):
                others.append(event.as_message["content"])
        return Text(
            [text_of(item.as_message["content"]) for item in items if item.event is self.compaction],
            [text_of(content) for content in (self.view.setting("system"), *others) if content],
        )

    @cached_property
    def plan(self) -> list[Passage]:
        """The passages in which the summary says what is to be done next."""
        plan, ahead, titled, depth = [], False, False, 0
        for passage in (each for each in self.text.passages if each.in_summary and not each.code):
            line, title = passage.line, _TITLE.match(passage.line)
            level = len(line) - len(line.lstrip("#"))
            if title and not (ahead and depth and not 0 < level <= depth):  # A plan may have titled parts.
                ahead, titled, depth = bool(_AHEAD.search(title[0])), True, level
            elif not titled and line[0].isalpha() and not _OPENS_PLAN.match(line):
                ahead = False
            if ahead := ahead or bool(_OPENS_PLAN.match(passage.text)):
                plan.append(passage)
        return plan

    @cached_property
    def reworded(self) -> list[Passage]:
        """The summary's standing rules that nobody gave in those words."""
        prose = (each for each in self.text.passages if each.in_summary and not each.code)
        rules = [p for p in prose if (_RULES.search(p.heading) if p.heading else _RULE.search(p.spelled))]
        told = [*(words.text for words in self.said[-100:]), *(each.quote for each in self.directives)]
        known = terms(" ".join(told if rules else ()))
        return [each for each in rules if share(each.terms, known) < 0.5]

    @cached_property
    def opaque(self) -> bool:
        return any(item.type == "opaque" for item in self.view.items.values())

    @cached_property
    def intact(self) -> set[int]:
        """The seqs of the events that were kept as they were."""
        return {item.seq for item in self.view.items.values() if item.part is None and item.edit is None}


def says_something(event: Event) -> bool:
    """Whether it is a call, or a reply with words of the model's own."""
    return event.from_model and not event.data.get("status") and bool(text_of(event.body).strip())


def branches(log: Log, seqs: Collection[int] | None = None) -> Iterator[tuple[int, list[Event], set[int]]]:
    """Paths that between them hold these compactions (by default, all).

    Each is the seq after which it starts (0 or a compaction), its events, and the compactions on it.
    """
    waiting = set(compactions(log) if seqs is None else seqs)
    while waiting:
        start, on_path = max(waiting), list[Event]()
        first = 0 if seqs is None else min(waiting) - LOOK_BACK
        while start > max(first, 0):
            compaction = log.by_seq([start])[start]
            start, events = path_from_snapshot(log, start - 1, snapshots=first > 0)
            on_path[:0] = [*events, compaction]
        found = waiting.intersection(event.seq for event in on_path)
        waiting -= found
        yield start, on_path, found


def compactions(log: Log) -> list[int]:
    return [event.seq for event in log.between(1, log.last) if event.type == "compaction"]


def restatements(log: Log, compaction: Event) -> Iterator[Event]:
    """The messages that put something back before the model next spoke."""
    for event in _following(log, compaction):
        if event.from_model or event.type == "rewind":
            return
        if event.kind == "message" and event.as_message.get("restores") == compaction.id:
            yield event


def _following(log: Log, compaction: Event) -> Iterator[Event]:
    last = min(log.last, compaction.seq + LOOK_AHEAD)
    for first in range(compaction.seq + 1, last + 1, PAGE):
        for event in log.between(first, min(first + PAGE - 1, last)):
            target = rewind_target(log, event) if event.kind == "rewind" else None
            if event.type == "compaction" or (target is not None and target < compaction.seq):
                return
            yield event


def tool_uses(events: Iterable[Event]) -> list[ToolUse]:
    steps, waiting = list[ToolUse](), defaultdict[str, list[ToolUse]](list)
    for event in events:
        if event.kind == "tool_call":
            steps.append(ToolUse(event))
            waiting[event.as_call["call_id"]].append(steps[-1])
        elif event.kind == "tool_result" and (calls := waiting[event.as_call["call_id"]]):
            calls.pop().result = event
        elif event.kind == "approval" and (calls := waiting[event.as_approval.get("call_id") or ""]):
            calls[-1].denied = event.as_approval["state"] == "denied"
    return steps
