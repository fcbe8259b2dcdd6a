"""How numbers, times and long text read on a page. Each public function is a template filter."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup, escape
from pydantic_core import to_json

from ledger.store import SessionInfo

MAX_CHOSEN_ID = 20
"""A longer id was most likely generated, and tells a person nothing."""

# A browser drops or hides control characters, so each is drawn as its Unicode picture.
_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}


def verbatim(text: str) -> Markup:
    """All of a text, escaped."""
    return escape(text.translate(_PICTURES))


def highlighted(text: str, terms: Sequence[str]) -> Markup:
    """With each match of a search's `terms` marked."""
    if not terms:
        return verbatim(text)
    pattern = "|".join(sorted(terms, key=len, reverse=True))
    pieces = map(verbatim, re.split(f"({pattern})", text, flags=re.IGNORECASE))
    return Markup().join(
        Markup("<mark>{}</mark>").format(piece) if index % 2 else piece for index, piece in enumerate(pieces)
    )


def clip(value: Any, length: int = 200) -> str:
    text = str(value)
    return text if len(text) <= length else text[:length].rstrip() + "…"


def line(value: Any, length: int = 160) -> str:
    """The start of a text, on one line."""
    return clip(" ".join(str(value)[: length * 4].split()), length)


def named(info: SessionInfo) -> str:
    """What every page calls a session."""
    return line((info.name if len(info.id) > MAX_CHOSEN_ID else info.title) or info.id)


def sentence(text: str) -> str:
    """A message that was written to follow `error:`, on its own."""
    start = text[:1].upper() if text.partition(" ")[0].isalpha() else text[:1]  # Names stay as they are.
    return start + text[1:] + ("." if text[-1:].isalnum() or text.endswith("`") else "")


def number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def short(value: float) -> str:
    """1,234,567 as 1.2M."""
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if abs(value) >= size * 0.9995:
            return (f"{value / size:.0f}" if abs(value) >= size * 100 else number(value / size)) + unit
    return f"{value:.0f}"


def percent(share: float) -> str:
    return f"{share:.0%}"


def span(interval: tuple[float, float]) -> str:
    return f"{interval[0]:.0%} to {interval[1]:.0%}"


def evidence(value: float) -> str:
    """An e-value in words. Chance alone reaches 20 in at most one run of 20."""
    steps = ((1000, "Overwhelming"), (100, "Very strong"), (20, "Strong"), (3, "Some"))
    return next((words for least, words in steps if value >= least), "None")


def chance_of(value: float) -> str:
    if value < 3:
        return "chance gives as much"
    runs = "under 1 run of a million" if value > 1e6 else f"at most 1 run of {int(value):,}"
    return f"chance gives this in {runs}"


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 0.01 or cost == 0 else "<$0.01"


def pretty(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value, indent=2).decode()


def labels(given: list[str] | dict[str, Any] | None) -> list[str]:
    named = [f"{name}: {value}" for name, value in given.items()] if isinstance(given, dict) else given
    return (named or [])[:20]


def moment(time: str) -> str:
    """A sender's `time` may be in a form that is not ISO 8601, which is shown as it is."""
    parsed = _parsed(time)
    return f"{parsed:%Y-%m-%d %H:%M:%S} UTC" if parsed else clip(time, 40)


def day(time: str) -> str:
    parsed = _parsed(time)
    return f"{parsed:%Y-%m-%d}" if parsed else ""


def clock(time: str) -> str:
    parsed = _parsed(time)
    return f"{parsed:%H:%M:%S}" if parsed else clip(time, 20)


def age(time: str) -> float:
    """In seconds."""
    return (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"


def ago(time: str) -> str:
    """After a week, the date says more."""
    seconds = age(time)
    return "just now" if seconds < 60 else f"{duration(seconds)} ago" if seconds < 7 * 86400 else day(time)


def _parsed(time: str) -> datetime | None:
    try:
        parsed = datetime.fromisoformat(time)
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed
    except (ValueError, OverflowError):
        return None
