"""Which agent ran a session, under which labels, and which sessions it is a subagent of."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from ledger.codec import dumps

MAX_ANCESTORS = 100

About = Mapping[str, Any]
"""The fields of a session's `session` events."""


@dataclass(frozen=True, slots=True)
class Lineage:
    agent: str | None = None
    """Its own, or else its parent's."""
    labels: dict[str, str] = field(default_factory=dict)
    """Its own, over those of its parent."""
    parent: "Lineage | None" = None
    partial: bool = False
    """Whether it has a parent that there was no way to look up."""

    def __iter__(self) -> Iterator["Lineage"]:
        """Itself, then its ancestors."""
        each: Lineage | None = self
        while each:
            yield each
            each = each.parent


def lineage_of(about: About, look_up: Callable[[str], About | None] | None = None) -> Lineage:
    """`look_up` gives another session's fields, or None if there is no such session."""
    chain, seen = [about], set[str]()
    while look_up and (link := chain[-1].get("parent")) and len(chain) <= MAX_ANCESTORS:
        if link["session"] in seen or (parent := look_up(link["session"])) is None:
            break
        seen.add(link["session"])
        chain.append(parent)
    found, partial = None, not look_up and bool(about.get("parent"))
    for each in reversed(chain):
        above = found or Lineage()
        agent = as_text(each.get("agent") or "") or above.agent
        found = Lineage(agent, above.labels | labels_of(each.get("labels")), found, partial)
    return found or Lineage()


def labels_of(given: Any) -> dict[str, str]:
    """From a mapping, or from a list such as `["version=2", "canary"]`. A bare label's value is empty."""
    if isinstance(given, Mapping):
        return {as_text(key): as_text(value) for key, value in given.items() if value is not None}
    pairs = (as_text(each).partition("=") for each in given or ())
    return {key.strip(): value.strip() for key, _, value in pairs}


def as_text(value: Any) -> str:
    """Text in one Unicode form. Any other value as its JSON."""
    return normalize("NFC", value if isinstance(value, str) else dumps(value).decode())
