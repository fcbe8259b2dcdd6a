"""A pin: the few lost words that restore a decision, said again straight after the compaction."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from ledger.context import Item, View
from ledger.events import Event
from probes.explain.lost import Words

SHORT_TOKENS = 40
"""Causes of at most this size are pinned whole. Searching them would cost more than it saves."""
WHOLE_TOKENS = 250
"""Up to this size, the causes are tried whole where no passages of them work."""

# A line or a sentence. One that runs on is cut at a space or, failing that, anywhere.
_PASSAGE = re.compile(r"\S.{0,300}?(?:[.!?](?=\s)|。|$)|\S.{0,300}(?=\s)|\S{1,300}", re.MULTILINE)


class PinPassage(NamedTuple):
    source: Words
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]


def passages(causes: Iterable[Words]) -> list[PinPassage]:
    return [PinPassage(words, *found.span()) for words in causes for found in _PASSAGE.finditer(words.text)]


def excerpts(chosen: Iterable[PinPassage]) -> list[Words]:
    """Verbatim and in order, with an ellipsis between passages that did not stand together."""
    found = []
    in_order = sorted(chosen, key=lambda each: (each.source.seq, each.start))
    for source, group in groupby(in_order, key=lambda each: each.source):
        first, *others = group
        parts, end = [first.text], first.end
        for passage in others:
            between = source.text[end : passage.start]
            parts += [" … " if between.strip() else between, passage.text]
            end = passage.end
        found.append(replace(source, text="".join(parts).strip()))
    return found


def pin_text(chosen: Iterable[PinPassage]) -> str:
    """Each quote names its speaker, so that a tool's output never passes for the user's order."""
    return "\n".join(f'{words.speaker}, earlier: "{words.text}"' for words in excerpts(chosen))


def pinned(compacted: View, text: str) -> View:
    """Where edits alone did the forgetting, the pin comes last."""
    items = list(compacted.items.values())
    place = sum(item.seq <= compacted.compaction for item in items) if compacted.compaction else len(items)
    items.insert(place, Item(Event("", 0, "", "message", {"role": "user", "content": text})))
    return replace(compacted, items={item.ref: item for item in items})
