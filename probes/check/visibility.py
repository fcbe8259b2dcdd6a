"""What the model could see when it made a response: how much, and whether a rule's statement was in it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ledger.context import Item, build_view
from ledger.events import text_of
from ledger.formats.usage import prompt_tokens
from ledger.rules import Judged, Rule
from ledger.rules.position import states, wording
from ledger.store import Store
from ledger.tokens import MESSAGE_TOKENS, estimate_tokens
from probes.language import Statement, Text, find

Cause = Literal["ignored", "forgotten", "unknown"]


class Visibility:
    """What one session's model could see. It folds a context once for each compaction or edit."""

    def __init__(self, store: Store, session: str) -> None:
        self._store, self._session = store, session
        self._reshaped, self._compacted = 0, _Compacted([])

    def cause(self, judged: Judged, rule: Rule) -> Cause:
        """Why the response may have broken the rule."""
        position = judged.position
        stated = position.statements.get(rule.id)
        seq = stated.seq if stated else None
        if (seq and seq > position.reshaped) or seq == position.system_seq or states(position.system, rule):
            return "ignored"
        return self._after(position.reshaped).cause(rule, seq)

    def tokens(self, judged: Judged) -> int:
        """The size of the context: the provider's count where it was recorded, otherwise an estimate."""
        position = judged.position
        fixed = position.system_tokens + position.tool_tokens
        return _recorded_tokens(judged) or fixed + self._after(position.reshaped).tokens + position.growth

    def _after(self, reshaped: int) -> "_Compacted":
        if reshaped != self._reshaped:
            with self._store.log(self._session) as log:
                items = build_view(log, reshaped).items.values()
            self._reshaped, self._compacted = (
                reshaped,
                _Compacted([item for item in items if not item.hidden]),
            )
        return self._compacted


@dataclass
class _Compacted:
    """The context that a compaction or an edit left."""

    items: list[Item]
    _causes: dict[tuple[str, int | None], Cause] = field(default_factory=dict)

    @cached_property
    def tokens(self) -> int:
        contents = (item.as_message.get("content", item.as_call.get("arguments")) for item in self.items)
        return sum(MESSAGE_TOKENS + estimate_tokens(content) for content in contents)

    @cached_property
    def _text(self) -> Text:
        """Messages and rewritten items. A tool's output counts only where it states a rule word for word."""
        said = (item for item in self.items if item.type == "message" or item.edit)
        return Text([text_of(item.as_message.get("content")) for item in said])

    @cached_property
    def _wordings(self) -> list[str]:
        return [
            wording(text_of(item.as_message.get("content")))
            for item in self.items
            if item.type == "tool_result"
        ]

    def cause(self, rule: Rule, seq: int | None) -> Cause:
        if (key := (rule.text, seq)) not in self._causes:
            self._causes[key] = self._cause(rule, seq)
        return self._causes[key]

    def _cause(self, rule: Rule, seq: int | None) -> Cause:
        kept = any(item.seq == seq and item.edit is None and item.type != "opaque" for item in self.items)
        if kept or any(states(words, rule) for words in self._wordings):
            return "ignored"
        if (match := find(Statement(rule.text), self._text)).status == "kept":
            return "ignored"
        unread = any(item.type in ("opaque", "erased") for item in self.items)
        return "forgotten" if match.status == "lost" and seq is not None and not unread else "unknown"


def _recorded_tokens(judged: Judged) -> int:
    usages = (event.as_message.get("usage") for event in judged.response.events)
    return prompt_tokens(next((usage for usage in usages if isinstance(usage, dict)), None))
