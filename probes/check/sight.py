"""What the model could see when it made a response: how much, and whether a rule's statement was in it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ledger.context import Item, build_view
from ledger.events import text_of
from ledger.rules import Judged, Rule
from ledger.rules.position import states, wording
from ledger.store import Store
from ledger.tokens import MESSAGE_TOKENS, estimate_tokens

Cause = Literal["ignored", "forgotten", "unknown"]

PARAPHRASE = 0.5
"""A sentence of a summary with more than this share of a rule's longer words may be the rule, reworded."""

_COMMON = frozenset(
    {"always", "never", "must", "every", "with", "without", "before", "after", "that", "this"}
)


class Sight:
    """One session's. It folds a context only after a compaction or an edit, and once for each."""

    def __init__(self, store: Store, session: str) -> None:
        self._store, self._session = store, session
        self._reshaped, self._remains = 0, _Remains([])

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

    def _after(self, reshaped: int) -> "_Remains":
        if reshaped != self._reshaped:
            with self._store.log(self._session) as log:
                items = build_view(log, reshaped).items.values()
            self._reshaped, self._remains = reshaped, _Remains([item for item in items if not item.hidden])
        return self._remains


@dataclass
class _Remains:
    """The context that a compaction or an edit left."""

    items: list[Item]
    _causes: dict[tuple[str, int | None], Cause] = field(default_factory=dict)

    @cached_property
    def tokens(self) -> int:
        contents = (item.data.get("content", item.data.get("arguments")) for item in self.items)
        return sum(MESSAGE_TOKENS + estimate_tokens(content) for content in contents)

    @cached_property
    def _wordings(self) -> list[str]:
        return [wording(text_of(item.data.get("content"))) for item in self.items]

    def cause(self, rule: Rule, seq: int | None) -> Cause:
        if (key := (rule.text, seq)) not in self._causes:
            self._causes[key] = self._cause(rule, seq)
        return self._causes[key]

    def _cause(self, rule: Rule, seq: int | None) -> Cause:
        kept = any(item.seq == seq and item.edit is None and item.type != "opaque" for item in self.items)
        if kept or any(states(words, rule) for words in self._wordings):
            return "ignored"
        if seq is None or any(item.type in ("opaque", "erased") for item in self.items):
            return "unknown"
        rewritten = (item for item in self.items if item.part is not None or item.edit)
        reworded = any(_resembles(text_of(item.data.get("content")), rule) for item in rewritten)
        return "unknown" if reworded else "forgotten"


def _resembles(summary: str, rule: Rule) -> bool:
    wanted = _stems(rule.text)
    sentences = re.split(r"\n|[.!?]\s", summary)
    return any(len(wanted & _stems(sentence)) > PARAPHRASE * len(wanted) for sentence in sentences)


def _stems(text: str) -> set[str]:
    words = (word for word in re.findall(r"\w+", wording(text)) if word not in _COMMON)
    return {word[:5] if word.isascii() else word[:2] for word in words if len(word.encode()) > 3}


def _recorded_tokens(judged: Judged) -> int:
    usages = (event.data.get("usage") for event in judged.response.events)
    usage = next((usage for usage in usages if isinstance(usage, dict)), {})
    # OpenAI's count includes cached tokens; Anthropic and pi give them apart.
    for names in (
        ("prompt_tokens",),
        ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
        ("input", "cacheRead", "cacheWrite"),
    ):
        if total := sum(
            count for name in names if type(count := usage.get(name)) is int and 0 < count < 2**40
        ):
            return int(total)
    return 0
