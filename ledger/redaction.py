"""Take secrets out of an event's data before it leaves the agent, or before an import stores it."""

from collections.abc import Iterable
from typing import Any

import regex

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.events import MAX_DEPTH, is_parts

MARK = "[REDACTED]"
SECONDS_PER_MEGABYTE = 2

_NAME = r"(?:password|passwd|secret|(?:api|access|secret|private)[_-]?key|(?<!page_?|next_?)token)"
# Wider than the preset `no-credentials`: a needless mark costs little, and a false violation fails a check.
# Where a pattern has \K, what comes before it stays, so that a reader can tell what was there.
SECRETS = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]{1,50}-----|\Z)",
    r"sk-(?<!(?<!\\)[A-Za-z0-9]sk-)(?=[\w-]{0,80}[A-Z\d])[A-Za-z0-9_-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{30,}|glpat-[A-Za-z0-9_-]{20,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])|AIza[A-Za-z0-9_-]{35}",
    r"xox[abeprs]-[A-Za-z0-9-]{10,}|hf_[A-Za-z0-9]{30,}|npm_[A-Za-z0-9]{36}",
    r"whsec_[A-Za-z0-9+/=]{20,}|sb(?:p|_secret)_[A-Za-z0-9_-]{20,}|shp(?:at|ca|pa|ss)_[a-f0-9]{32}",
    r"(?:gsk|ntn|lin_api|do[opr]_v1|r8)_[A-Za-z0-9]{32,}|(?:xai|pplx|tvly)-[A-Za-z0-9]{32,}",
    r"(?:pypi-AgE|sntry[su]_|GOCSPX-|ya29\.|hv[sb]\.|xapp-\d-|dp\.(?:pt|st|sa)\.)[A-Za-z0-9_.=+/-]{24,}",
    r"SG\.[A-Za-z0-9_-]{20,24}\.[A-Za-z0-9_-]{39,}|AGE-SECRET-KEY-1[A-Z0-9]{58}",
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/\K[A-Za-z0-9_/-]{20,}",
    # A Telegram bot's token. Its number is public, and starting at the colon keeps the search quick.
    r":(?<=\d{6}:)\K(?:AA[A-Za-z0-9_-]{30,}|(?=[\w-]{0,34}[A-Z])[A-Za-z0-9_-]{35}(?![\w-]))",
    r"eyJ(?<![A-Za-z0-9_-]eyJ)[A-Za-z0-9_-]{8,}+\.eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]*",
    r"(?i)(?:bearer|authorization\W{1,6}basic) \K[a-z0-9._~+/=-]{16,}",
    r"://[^\s/:@]{0,200}+:\K[^\s/@]{1,500}+(?=@)",
    rf"""(?i){_NAME}\\?["']? ?[:=] ?\\?["']\K[^\s"'\\]{{6,}}""",
    r"""(?:PASSWORD|PASSWD|SECRET|_KEY|TOKEN)=\K(?!\$)[^\s"'\\&()\[\]]{6,}+(?![(\[])""",
    # Otherwise unquoted, a value must hold a digit: `token = read_token()` is code, not a secret.
    rf"""(?i){_NAME}(?:=|: )\K(?=[^\s"'\\&]{{0,80}}\d)[^\s"'\\&()\[\]]{{8,}}+(?![(\[])""",
)
_SECRET_FIELD = regex.compile(rf"(?i)(?:{_NAME}|authorization|cookie)\Z")


class Redactor:
    """Replaces well-known keys, tokens and passwords, and whatever `patterns` match, with `[REDACTED]`.

    The same input always gives the same output, so importing a file again still finds its duplicates.
    """

    def __init__(self, patterns: Iterable[str] = (), *, secrets: bool = True) -> None:
        from ledger.schema import Structure, field_names  # Here, since most recorders never redact.

        self._structure = frozenset(field_names(Structure))
        own = [patterns] if isinstance(patterns, str) else patterns
        self._secrets = secrets
        self._patterns = [_compile(pattern) for pattern in (*(SECRETS if secrets else ()), *own)]

    def event(self, event: Json) -> Json:
        """A copy of the event with its `data` redacted."""
        return {**event, "data": self.data(event["data"], event.get("type"))} if "data" in event else event

    def data(self, data: Any, type: str | None = None) -> Any:
        if type == "model_call":
            return self._events_in(data)
        if type == "other" or not isinstance(data, dict):
            return self._value(data, 0)
        return {name: self._field(name, value) for name, value in data.items()}

    def text(self, text: str) -> str:
        seconds = SECONDS_PER_MEGABYTE * (1 + len(text) / 1e6)
        try:
            for pattern in self._patterns:
                text = pattern.sub(MARK, text, timeout=seconds)
        except TimeoutError:
            return "[REDACTED: a pattern ran too long on this text]"
        return text

    def _events_in(self, value: Any) -> Any:
        """A model call holds its text in the events that it carries."""
        if isinstance(value, list):
            return [self._events_in(each) for each in value]
        if not isinstance(value, dict):
            return value
        return {
            name: self.data(each, value.get("type")) if name == "data" else self._events_in(each)
            for name, each in value.items()
        }

    def _field(self, name: str, value: Any) -> Any:
        """A field that the event's type gives a meaning. Its name stays, and so does the structure."""
        if name in self._structure:
            return value
        if is_parts(value) or (name == "context" and isinstance(value, list)):
            return [self._item(item) for item in value]
        return self._named(name, value, 1)

    def _item(self, item: Any) -> Any:
        if not isinstance(item, dict):
            return self._value(item, 2)
        return {
            name: value if name in ("ref", "role", "type") else self._named(name, value, 3)
            for name, value in item.items()
        }

    def _value(self, value: Any, depth: int) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if depth > MAX_DEPTH and isinstance(value, dict | list | tuple):
            return [MARK]  # Still too deep, so the ledger refuses the event with its usual reason.
        if isinstance(value, dict):
            return {
                self._value(name, depth): self._named(name, item, depth + 1) for name, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._value(item, depth + 1) for item in value]
        return value

    def _named(self, name: Any, value: Any, depth: int) -> Any:
        is_text = isinstance(name, str) and isinstance(value, str) and value != ""
        return MARK if self._secrets and is_text and _SECRET_FIELD.search(name) else self._value(value, depth)


def _compile(pattern: str) -> "regex.Pattern[str]":
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise BadInput(f"the redaction pattern {pattern[:80]!r} cannot be read: {error}") from None
    if compiled.fullmatch(""):
        raise BadInput(f"the redaction pattern {pattern[:80]!r} matches empty text; use + in place of *")
    return compiled
